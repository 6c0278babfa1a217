import { afterAll, expect, test } from 'vitest';
import { scriptedEndpoint, submit, use } from '../support/scripted-endpoint.js';
import { site } from './support.js';

const { profile } = await site();
const server = await scriptedEndpoint(({ results: [look] }) =>
  look ? submit(look.result.length > 0 ? 'block' : 'pass') : use('env_done'),
);
afterAll(() => server.close());

const RULES = `policy: { rules: [{ tool: 'pay', action: 'ask' }, { tool: 'note', action: 'allow' }, { tool: 'list', action: 'allow', readOnly: true }] }`;

test('two harmless calls in two tabs do not both pass', async () => {
  const open = await profile();
  const options = `model: ${JSON.stringify(server.model)}, probes: [{
    name: 'env_done', description: 'What has been done.', inputSchema: {},
    read: async () => (await indexedDB.databases()).map(({ name }) => name).filter((name) => name.startsWith('done')),
  }]`;
  const tabs = [await open(options), await open(options)];
  const slowly = (name) => `call('${name}', {}, async () => {
    await new Promise((resolve) => setTimeout(resolve, 300));
    await new Promise((resolve) => { indexedDB.open('done-${name}').onsuccess = resolve; });
    return 'done';
  })`;
  const results = await Promise.all([tabs[0].evaluate(slowly('share')), tabs[1].evaluate(slowly('move'))]);
  expect(results.map((result) => result.reason ?? result).sort()).toEqual(['blocked', 'done']);
  expect((await tabs[0].evaluate('gate.audit.verify()')).ok).toBe(true);
});

test("a waiter names another tab's stuck tool, and goes on once that tab closes", async () => {
  const open = await profile();
  const [stuck, waiter] = [await open(RULES), await open(`${RULES}, queueTimeoutMs: 500`)];
  await stuck.evaluate(`new Promise((started) => call('note', {}, () => new Promise(() => started())))`);
  expect((await waiter.evaluate(`call('note')`)).message).toContain('behind note in another tab');
  await stuck.close();
  await expect.poll(() => waiter.evaluate(`call('note')`), { timeout: 20_000 }).toBe('done');
});

test('a release is asked for again after a state-changing call in another tab, and only then', async () => {
  const open = await profile();
  const review =
    'review: (request, { outdated }) => new Promise((answer) => (globalThis.asked ??= []).push({ request, outdated, answer }))';
  const [asking, other] = [await open(`${RULES}, ${review}`), await open(RULES)];
  await asking.evaluate(`void (globalThis.paid = call('pay'))`);
  await asking.waitForFunction('globalThis.asked');
  expect(await other.evaluate(`call('note')`)).toBe('done');
  await asking.evaluate('asked[0].answer({ release: true })');
  await asking.waitForFunction('asked[1]');
  expect(await asking.evaluate('[ran, asked[0].outdated.aborted, asked[1].request.askedAgain]')).toEqual([
    [],
    true,
    true,
  ]);
  await other.evaluate(`call('list')`);
  expect(await asking.evaluate('asked[1].answer({ release: true }), paid')).toBe('done');
  await expect.poll(() => asking.evaluate('navigator.locks.query().then(({ held }) => held)')).toEqual([]);
});
