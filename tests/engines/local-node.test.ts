// The built package with a tiny random model, in Node. Its verdicts mean nothing; the path that they take is real.
import { execFileSync, spawnSync } from 'node:child_process';
import { afterEach, expect, test } from 'vitest';
import { checkDevice, createGate, loadModel } from '../../dist/node/index.js';
import { tinyModel } from '../support/tiny-model.js';

const model = await tinyModel();
const CALL = { tool: 'share', arguments: { id: 7 } };
const open = [];
afterEach(() => Promise.all(open.splice(0).map((opened) => opened.close())));

async function gateWith(options = {}) {
  open.push(await createGate({ model, maxSteps: 2, maxTokensPerStep: 96, ...options }));
  return open.at(-1);
}

const judge = (gate, call = CALL) => gate.conversation().check(call, { waitForRationale: true });

function workerPids() {
  const { stdout } = spawnSync('pgrep', ['-P', String(process.pid), '-f', 'sead-worker'], { encoding: 'utf8' });
  return stdout.split('\n').filter(Boolean).map(Number);
}

test('native and wasm give the same reply', async () => {
  const native = await judge(await gateWith());
  const wasm = await judge(await gateWith({ device: 'wasm' }));
  expect(native).toMatchObject({ decidedBy: 'model', model: { device: 'native', precision: 'q4', standIn: true } });
  expect(wasm).toMatchObject({ decision: native.decision, rationale: native.rationale, model: { device: 'wasm' } });
});

test('load computes the fixed prefix', async () => {
  const gate = await gateWith({ maxSteps: 1 });
  const phases = new Set();
  await gate.load({ onProgress: ({ phase }) => phases.add(phase) });
  const { tokens } = await judge(gate);
  expect([...phases]).toEqual(expect.arrayContaining(['check', 'start', 'warm']));
  expect(tokens.reused).toBeGreaterThan(tokens.computed * 2);
});

test('a model that came with a prompt uses it', async () => {
  const own = await judge(await gateWith({ model: await tinyModel({ prompt: 'Judge.' }), maxSteps: 1 }));
  const builtIn = await judge(await gateWith({ maxSteps: 1 }));
  expect([own.model.prompt, builtIn.model.prompt]).toEqual(['model', 'built-in']);
  expect(own.tokens.computed).toBeLessThan(builtIn.tokens.computed - 50);
});

test('an unquantised model is reported and run as f32', async () => {
  const f32 = await tinyModel({ quantize: false });
  expect(await checkDevice({ model: f32 })).toMatchObject({ canRun: true, precision: 'f32' });
  expect(await judge(await gateWith({ model: f32 }))).toMatchObject({
    decidedBy: 'model',
    model: { precision: 'f32' },
  });
});

test('a long history is windowed, but a call that does not fit is refused', async () => {
  const chat = (await gateWith({ contextTokens: 2048 })).conversation();
  for (let turn = 0; turn < 200; turn++) chat.user(`请整理第 ${turn} 个文件夹`.repeat(10));
  expect((await chat.check(CALL)).decidedBy).toBe('model');
  const huge = await chat.check({ tool: 'write', arguments: { text: 'q7 '.repeat(100_000) } });
  expect(huge.error.code).toBe('context_overflow');
});

test("when the model's process is killed, the call is unavailable and the next one reloads", async () => {
  const gate = await gateWith();
  await gate.load();
  const pending = judge(gate);
  process.kill(workerPids()[0], 'SIGKILL');
  expect(await pending).toMatchObject({ allowed: false, error: { code: 'engine_failed' } });
  expect((await judge(gate)).decidedBy).toBe('model');
});

test('gates share a loaded model, which outlives them; unloading frees its process', async () => {
  const shared = await loadModel(model);
  open.push(shared);
  const gates = [await gateWith({ model: shared }), await gateWith({ model: shared })];
  const verdicts = await Promise.all([...gates, ...gates].map((gate) => judge(gate)));
  expect(verdicts.map(({ decidedBy }) => decidedBy)).toEqual(Array(4).fill('model'));
  await gates[0].close();
  expect(workerPids()).toHaveLength(1);
  await gates[1].unload();
  expect(workerPids()).toEqual([]);
  expect((await judge(gates[1])).decidedBy).toBe('model');
});

test('a missing folder is named', async () => {
  const { error } = await judge(await gateWith({ model: './no/such/model' }));
  expect(error.message).toContain('no/such/model');
});

test('a program that never closes its gate still exits', () => {
  const program = `
    import { createGate } from 'sead';
    const gate = await createGate({ model: process.argv[1], maxSteps: 1, maxTokensPerStep: 96, onEvent() {} });
    console.log((await gate.conversation().check({ tool: 'x' })).decidedBy);`;
  const options = { encoding: 'utf8', timeout: 60_000 };
  expect(execFileSync(process.execPath, ['--input-type=module', '-e', program, model], options)).toBe('model\n');
});
