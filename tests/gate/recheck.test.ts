import { expect, test } from 'vitest';
import { passing, probe, scriptedGate, steps } from '../support/gate.js';
import { submit, use } from '../support/scripted-endpoint.js';

const lookThenPass = steps(use('env_look'), passing());

test('a pass on evidence that has since changed is judged again', async () => {
  let folder = 'private';
  const script = ({ results: [look] }) => {
    if (!look) return use('env_look');
    folder = 'shared';
    return submit(look.result === 'private' ? 'pass' : 'block');
  };
  const { tools, ran, events, verdicts } = await scriptedGate(script, { probes: [probe(() => folder)] });
  expect([await tools.act({}), ran]).toMatchObject([{ reason: 'blocked' }, []]);
  expect(events.map(({ type }) => type)).toEqual(['call', 'probe', 'recheck', 'probe', 'verdict']);
  expect(verdicts()).toMatchObject([{ rounds: 2, probes: [{ result: 'shared' }] }]);
});

test('evidence that never holds still is unavailable after three rounds, unless a person releases it', async () => {
  let count = 0;
  const probes = [probe(() => count++)];
  const { tools, verdicts } = await scriptedGate(lookThenPass, { probes });
  expect(await tools.act({})).toMatchObject({ reason: 'unavailable' });
  expect(verdicts()).toMatchObject([
    { rounds: 3, error: { code: 'state_changed', message: expect.stringContaining('env_look') } },
  ]);
  const reviewed = await scriptedGate(lookThenPass, { probes, review: () => ({ release: true }) });
  expect(await reviewed.tools.act({})).toBe('done');
});

test.each([
  ['a fingerprint', (count) => ({ shared: false, count }), ({ shared }) => shared, 'done'],
  ['key order', (count) => (count % 2 ? { a: 1, b: 2 } : { b: 2, a: 1 }), undefined, 'done'],
  ['an async fingerprint', (count) => count, async (count) => count, 'state_changed'],
  ['a change past what the model is shown', (count) => 'x'.repeat(9000) + count, undefined, 'state_changed'],
  [
    'a probe that fails when read again',
    (count) => (count % 2 ? Promise.reject('down') : 1),
    undefined,
    'state_changed',
  ],
  ['a fingerprint that throws', () => 1, () => JSON.parse(''), 'callback_failed'],
])('%s', async (_, read, fingerprint, expected) => {
  let count = 0;
  const { tools, verdicts } = await scriptedGate(lookThenPass, {
    probes: [probe(() => read(count++), { fingerprint })],
  });
  const result = await tools.act({});
  expect(verdicts()[0].error?.code ?? result).toBe(expected);
});

test('a result that is changed in place is still seen to change', async () => {
  const state = { version: 0 };
  const script = (prompt) => {
    state.version++;
    return lookThenPass(prompt);
  };
  const { tools } = await scriptedGate(script, { probes: [probe(() => state)] });
  expect(await tools.act({})).toMatchObject({ reason: 'unavailable' });
});

test('a check and a block read nothing twice', async () => {
  let count = 0;
  const probes = [probe(() => count++)];
  await (await scriptedGate(lookThenPass, { probes })).judge();
  await (await scriptedGate(steps(use('env_look'), submit('block')), { probes })).tools.act({});
  expect(count).toBe(2);
});
