// Whatever goes wrong, nothing runs unjudged or unrecorded, and the trail still verifies.
import { expect, test } from 'vitest';
import { tinyModel } from '../support/tiny-model.js';
import { site } from './support.js';

const { host, profile } = await site({ '/tiny/': await tinyModel() });
const ALLOW = `policy: { rules: [{ tool: 'note', action: 'allow' }] }`;

test('the worker is killed in the middle of a decision', async () => {
  const page = await (await profile())(`model: '/tiny/', device: 'wasm', maxSteps: 1`);
  await page.evaluate(`{
    // Dies once the model has begun its reply.
    globalThis.Worker = class extends Worker {
      postMessage(message, ...more) {
        if (message.path?.[0] === 'next' && !globalThis.killed) globalThis.killed = !this.terminate();
        super.postMessage(message, ...more);
      }
    };
  }`);
  expect(await page.evaluate(`call('share').then((result) => [result.reason, ran, killed])`)).toEqual([
    'unavailable',
    [],
    true,
  ]);
  await page.evaluate(`call('share')`);
  const decisions = (await page.evaluate('gate.audit.records()')).filter(({ verdict }) => verdict);
  expect(decisions).toMatchObject([
    { verdict: { error: { code: 'engine_failed' } } },
    { verdict: { decidedBy: 'model' } },
  ]);
  expect((await page.evaluate('gate.audit.verify()')).ok).toBe(true);
});

test('the storage quota is full', async () => {
  const page = await (await profile())(ALLOW);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Storage.overrideQuotaForOrigin', { origin: host.url, quotaSize: 400_000 });
  const refusal = await page.evaluate(`(async () => {
    for (let tries = 0; tries < 100; tries++) {
      const result = await call('note', { noise: crypto.getRandomValues(new Uint32Array(5000)).join() });
      if (isRefusal(result)) return result;
    }
  })()`);
  expect(refusal).toMatchObject({ reason: 'unavailable' });
  expect(await page.evaluate('events.at(-1).verdict.error.code')).toBe('storage_failed');
  await devtools.send('Storage.overrideQuotaForOrigin', { origin: host.url });
  await expect.poll(() => page.evaluate(`call('note')`), { timeout: 60_000 }).toBe('done');
  const allowed = (await page.evaluate('gate.audit.records()')).filter(({ verdict }) => verdict?.allowed);
  expect(allowed).toHaveLength(await page.evaluate('ran.length'));
  expect((await page.evaluate('gate.audit.verify()')).ok).toBe(true);
});

test('the page reloads in the middle of writes', async () => {
  const open = await profile();
  const page = await open(ALLOW);
  for (let round = 0; round < 4; round++) {
    await page.evaluate(`new Promise(async (busy) => {
      for (let count = 0; ; count++) {
        const key = '${round}-' + count;
        await call('note', { key }, () => sessionStorage.setItem(key, ''));
        if (count === 5) busy();
      }
    })`);
    await open(ALLOW, page);
  }
  const recorded = (await page.evaluate('gate.audit.records()')).map(({ verdict }) => verdict?.call.arguments.key);
  const ran = await page.evaluate('Object.keys(sessionStorage)');
  expect(ran.length).toBeGreaterThan(20);
  expect(recorded).toEqual(expect.arrayContaining(ran));
  expect((await page.evaluate('gate.audit.verify()')).ok).toBe(true);
});
