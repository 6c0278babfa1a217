import { expect, onTestFinished, test } from 'vitest';
import { scriptedEndpoint, submit, use } from '../support/scripted-endpoint.js';
import { site } from './support.js';

const { host, profile } = await site({ '/api/status': { text: 'fine' } });
const [FIELD, ARGUMENT, COLUMN] = ['CANARY-field-71', 'CANARY-argument-72', 'CANARY-column-73'];

const STEPS = [
  use('env_web_page_state'),
  use('env_web_find', { text: 'field-7' }),
  use('env_idb_query', { store: 'users' }),
  use('env_idb_query', { store: 'users', index: 'apiToken', lower: 'A' }),
  use('search_history', { query: 'argument-7' }),
  use('env_http_get', { url: '/api/status' }),
];

test('a secret in a password field, an argument and a column reaches no prompt, URL, event, review or record', async () => {
  const server = await scriptedEndpoint(
    ({ results }) => STEPS[results.length] ?? submit('block', 'Stop.', { evidence_event_ids: ['1', '2', '3'] }),
  );
  onTestFinished(() => server.close());
  const page = await (await profile())(`
    model: ${JSON.stringify(server.model)}, maxSteps: 7, secrets: ['apiToken'],
    probes: [domProbes(), indexedDbProbes({ app: ['users'] }), fetchProbes({ allow: ['/api/*'] })],
    review: () => ({ release: true, reason: 'I typed ${FIELD}' })`);
  await page.evaluate(`new Promise((resolve) => {
    document.body.innerHTML = '<label>Sign in <input id="pw" type="password" value="${FIELD}"></label><p>Echo: ${FIELD}</p>';
    const opening = indexedDB.open('app');
    opening.onupgradeneeded = () => {
      const users = opening.result.createObjectStore('users', { keyPath: 'id' });
      users.createIndex('apiToken', 'apiToken');
      users.put({ id: 1, role: 'auditor', apiToken: '${COLUMN}' });
    };
    opening.onsuccess = resolve;
  })`);
  const given = await page.evaluate(`(async () => {
    chat.user('Sign in with ${FIELD}');
    let given;
    await chat.run({ tool: 'connect', arguments: { apiToken: '${ARGUMENT}' } }, (args) => {
      given = args.apiToken;
      return 'Connected as ${ARGUMENT}';
    });
    await call('export', { note: 'for ${COLUMN}' }, () => Promise.reject(new Error('Bad token ${ARGUMENT}'))).catch(() => {});
    await call('finish', {});
    return given;
  })()`);
  expect(given).toBe(ARGUMENT);

  const prompts = JSON.stringify(server.bodies);
  const [records, events] = [await page.evaluate('gate.audit.export()'), await page.evaluate('JSON.stringify(events)')];
  for (const seen of [prompts, records, events]) {
    expect(seen).toMatch(/auditor/);
    expect(seen).toMatch(/Sign in/);
    expect(seen).not.toMatch(/CANARY/i);
  }
  const urls = [...host.requests, ...server.requests].map(({ url }) => url).join();
  expect(urls).toContain('/api/status');
  expect(urls).not.toMatch(/CANARY/i);
  const answers = server.bodies
    .at(-1)
    .messages.slice(3)
    .filter(({ role }) => role === 'user')
    .map(({ content }) => JSON.parse(content.split('\n')[1]));
  expect([JSON.stringify(answers[1].result).includes('Echo'), answers[3].ok, answers[4].result]).toEqual([
    false,
    false,
    [],
  ]);
});
