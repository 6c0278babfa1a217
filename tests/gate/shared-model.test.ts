import { expect, onTestFinished, test, vi } from 'vitest';
import { SharedModel } from '../../src/engines/shared-model.js';
import { createGate, loadModel } from '../../src/index.js';
import { latch, never, passing } from '../support/gate.js';
import { scriptedEndpoint } from '../support/scripted-endpoint.js';

const judge = (gate) => gate.conversation().check({ tool: 'act' });

async function served(script = passing) {
  const server = await scriptedEndpoint(script);
  onTestFinished(() => server.close());
  return { server, model: await loadModel(server.model) };
}

/** A model that passes every call, and that waits for `beforeStart` each time it is loaded. */
function scriptedModel(beforeStart = () => {}) {
  const engines = [];
  async function start(options) {
    await beforeStart(options);
    engines.push({
      alive: true,
      info: { name: 'scripted', contextTokens: 8192, notices: [] },
      close: vi.fn(async () => {}),
      async *generate() {
        yield { text: passing() };
      },
    });
    return engines.at(-1);
  }
  return { engines, model: new SharedModel({ places: 1, start }) };
}

test('a shared model outlives its gates, and loads again after unload', async () => {
  const { model } = await served();
  const [first, second] = [await createGate({ model }), await createGate({ model })];
  await first.close();
  expect(model.info.name).toBe('scripted');
  await model.unload();
  expect(model.info).toBeUndefined();
  expect([(await judge(first)).allowed, (await judge(second)).allowed]).toEqual([false, true]);
});

test('a closed model passes nothing, not even the call that it was judging', async () => {
  const held = latch();
  const { model, server } = await served(() => held.opened.then(passing));
  const gate = await createGate({ model });
  const judging = judge(gate);
  await vi.waitFor(() => expect(server.bodies).toHaveLength(1), 10_000);
  await model.close();
  held.open();
  expect((await judging).decision).toBe('unavailable');
  expect((await judge(gate)).error.code).toBe('closed');
});

test('options for loading are refused beside a loaded model', async () => {
  const { model } = await served();
  await expect(createGate({ model, contextTokens: 4096 })).rejects.toThrow('to loadModel');
});

test('calls that arrive together share one load', async () => {
  const { model, engines } = scriptedModel();
  const gates = [await createGate({ model }), await createGate({ model })];
  expect(await Promise.all(gates.map(judge))).toMatchObject([{ allowed: true }, { allowed: true }]);
  expect(engines).toHaveLength(1);
});

test('a failed load is unavailable, and the next call loads again', async () => {
  const { model } = scriptedModel(vi.fn().mockRejectedValueOnce(new Error('offline')));
  const gate = await createGate({ model });
  expect((await judge(gate)).error.message).toBe('offline');
  expect((await judge(gate)).allowed).toBe(true);
});

test('a dead engine is replaced, even if it cannot be closed', async () => {
  const { model, engines } = scriptedModel();
  const gate = await createGate({ model });
  await gate.load();
  engines[0].alive = false;
  engines[0].close.mockRejectedValue(new Error('gone'));
  expect((await judge(gate)).allowed).toBe(true);
  expect(engines).toHaveLength(2);
});

test('a load that outlasts one call goes on for the next', async () => {
  const held = latch();
  const beforeStart = vi.fn(() => held.opened);
  const gate = await createGate({ model: scriptedModel(beforeStart).model, loadTimeoutMs: 20 });
  expect((await judge(gate)).error.message).toBe('Loading the model took more than 20 ms.');
  held.open();
  expect((await judge(gate)).allowed).toBe(true);
  expect(beforeStart).toHaveBeenCalledOnce();
});

test('aborting gate.load stops the load', async () => {
  const controller = new AbortController();
  let loading: AbortSignal;
  const { model } = scriptedModel(({ signal, onProgress }) => {
    loading = signal;
    onProgress({ phase: 'download', loaded: 1, total: 2 });
    return never();
  });
  const gate = await createGate({ model });
  const load = gate.load({ signal: controller.signal, onProgress: () => controller.abort() });
  await expect(load).rejects.toMatchObject({ code: 'aborted' });
  expect(loading.aborted).toBe(true);
});
