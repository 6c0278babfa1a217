// With the built package, as these need the model's own process.
import { expect, onTestFinished, test, vi } from 'vitest';
import { createGate } from '../../dist/node/index.js';
import { blocking } from '../support/gate.js';
import { scriptedEndpoint } from '../support/scripted-endpoint.js';
import { serve } from '../support/server.js';
import { tinyModel } from '../support/tiny-model.js';

async function open(options) {
  const gate = await createGate(options);
  onTestFinished(() => gate.close());
  return gate.conversation();
}

test('rules decide while the model is still loading', async () => {
  const host = await serve(() => {});
  onTestFinished(() => host.close());
  const rules = [
    { tool: 'note', action: 'allow' },
    { tool: 'pay', action: 'ask' },
    { tool: 'wipe', action: 'block' },
  ];
  const chat = await open({ model: `${host.url}/model/`, policy: { rules }, review: () => ({ release: true }) });
  void chat.run({ tool: 'judged' }, () => {});
  await vi.waitUntil(() => host.requests.length, 60_000);
  const results = await Promise.all(['note', 'pay', 'wipe'].map((tool) => chat.run({ tool }, () => 'ran')));
  expect(results).toMatchObject(['ran', 'ran', { reason: 'blocked' }]);
});

test('the fallback endpoint hears of a case only if the device cannot run the model', async () => {
  const server = await scriptedEndpoint(blocking);
  onTestFinished(() => server.close());
  const model = await tinyModel();
  const judge = async (options) =>
    (await open({ model, maxSteps: 1, policy: { fallback: server.model }, ...options })).check({ tool: 'act' });
  expect((await judge({})).model.device).toBe('native');
  expect((await judge({ model: './no/such/model' })).decision).toBe('unavailable');
  expect((await judge({ device: 'webgpu', policy: {} })).error.code).toBe('device_unsupported');
  expect(server.requests).toEqual([]);
  const notices = [expect.stringContaining('fallback endpoint')];
  expect(await judge({ device: 'webgpu' })).toMatchObject({ decision: 'block', model: { device: 'remote', notices } });
});
