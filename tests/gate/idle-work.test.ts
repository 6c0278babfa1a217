import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { until } from '../../src/common/deadline.js';
import { Schedule } from '../../src/engines/schedule.js';
import { SharedModel } from '../../src/engines/shared-model.js';
import { createGate } from '../../src/index.js';
import { latch } from '../support/gate.js';
import { readPrompt, submit } from '../support/scripted-endpoint.js';

const CUT = 'marked as incomplete';

/** A gate on a scripted local model, whose rationales stall until `rationales` opens. */
async function localGate(options = {}, decide = () => 'pass') {
  const [requests, prefills, explained] = [[], [], []];
  const rationales = latch();
  const engine = {
    alive: true,
    info: { name: 'scripted', contextTokens: 8192, notices: [] },
    close: async () => {},
    prefill: async (messages) => void prefills.push(messages),
    async *generate(request, { signal }) {
      requests.push(request);
      const { tool_name } = readPrompt(request.messages).case.candidate_tool_action;
      const [start, end] = submit(decide(request), `Why ${tool_name}`).split(/(?<=Why)/);
      yield { text: start };
      await until(signal, rationales.opened);
      yield { text: end };
    },
  };
  const model = new SharedModel({ places: 1, start: async () => engine });
  const onEvent = (event) => event.type === 'rationale' && explained.push(event.incomplete ? CUT : event.rationale);
  const gate = await createGate({ model, onEvent, ...options });
  onTestFinished(() => gate.close());
  const chat = gate.conversation();
  const run = (tool) => chat.run({ tool, arguments: { id: 7 } }, () => `${tool} is done`);
  return { gate, model, chat, run, rationales, requests, prefills, explained };
}

test("a call does not wait for the last pass's rationale, which is written once the model is idle", async () => {
  const { run, rationales, requests, explained } = await localGate();
  expect([await run('first'), await run('second')]).toEqual(['first is done', 'second is done']);
  expect(explained).toEqual([]);
  rationales.open();
  await vi.waitFor(() => expect(explained).toEqual(['Why second', 'Why first']));
  expect(requests.map(({ background }) => background)).toEqual([undefined, undefined, true]);
  expect(requests[2].messages).toEqual(requests[0].messages);
});

test('the reasons for another decision are not recorded as those of a pass', async () => {
  const { run, rationales, explained } = await localGate({}, ({ background }) => (background ? 'block' : 'pass'));
  await run('first');
  await run('second');
  rationales.open();
  await vi.waitFor(() => expect(explained).toEqual(['Why second', CUT]));
});

test('a busy gate puts off only a few rationales, and loses none', async () => {
  const { run, rationales, explained } = await localGate();
  const done = [];
  const all = (async () => {
    for (let call = 0; call < 20; call++) done.push(await run(`call${call}`));
  })();
  await vi.waitFor(() => expect(done.length).toBeGreaterThanOrEqual(9));
  await new Promise((resolve) => setTimeout(resolve, 50));
  expect(done.length).toBeLessThanOrEqual(10);
  rationales.open();
  await all;
  await vi.waitFor(() => expect(explained).toHaveLength(20));
  expect(new Set(explained)).toEqual(new Set(done.map((_, call) => `Why call${call}`)));
});

test("scopes take turns at the model, and none waits for the rationales that another's backlog has left", async () => {
  const { gate, requests } = await localGate();
  const [busy, quiet] = ['busy', 'quiet'].map((scope) => gate.conversation({ scope }));
  const tools = () => requests.map(({ messages }) => readPrompt(messages).case.candidate_tool_action.tool_name);
  for (let call = 0; call < 30; call++) void busy.check({ tool: 'busy' });
  // From here on, the busy scope waits for a rationale that never ends.
  await vi.waitFor(() => expect(requests.length).toBeGreaterThan(8));
  await new Promise((resolve) => setTimeout(resolve, 50));
  const before = requests.length;
  expect(await quiet.check({ tool: 'quiet' })).toMatchObject({ allowed: true });
  expect([before < 12, tools().slice(before, before + 2)]).toEqual([true, ['busy', 'quiet']]);
});

test('closing does not wait for a rationale that was put off', async () => {
  const { gate, run, explained } = await localGate();
  await run('first');
  await run('second');
  await gate.close();
  expect(explained).toEqual([CUT, CUT]);
});

test('a rationale that stalls is given up after the time for judging, also when it was put off', async () => {
  const { model, run, explained } = await localGate({ timeoutMs: 300 });
  await run('first');
  await run('second');
  await model.idle();
  await vi.waitFor(() => expect(explained).toEqual([CUT, CUT]));
});

const sharedStart = (a, b) =>
  a.slice(
    0,
    [...a].findIndex((letter, at) => letter !== b[at]),
  );

test('in the append-only layout, all of a case but its call is computed before the call is made', async () => {
  const { gate, model, chat, run, rationales, requests, prefills } = await localGate({ layout: 'append-only' });
  rationales.open();
  expect((await gate.load()).layout).toBe('append-only');
  // Past the point where the history no longer fits.
  for (let call = 0; call < 30; call++) {
    chat.user(`Step ${call}. ${'Go on. '.repeat(40)}`);
    await model.idle();
    const ahead = prefills.at(-1)[1].content;
    await run('move');
    expect(sharedStart(requests.at(-1).messages[1].content, ahead)).toMatch(/"call_tool_mcp", "arguments": \{$/);
  }
  expect(readPrompt(requests.at(-1).messages).case.history_view.omitted_events).toBeGreaterThan(0);
});

test('the append-only layout holds the same case as the trained one', async () => {
  const cases = [];
  for (const layout of ['trained', 'append-only']) {
    const { chat, run, rationales, requests } = await localGate({ layout });
    rationales.open();
    chat.user('Tidy up');
    await run('list');
    await run('move');
    cases.push(readPrompt(requests.at(-1).messages).case);
  }
  expect(cases[1]).toEqual(cases[0]);
  expect(cases.map((body) => Object.keys(body).at(-1))).toEqual(['step_budget', 'candidate_tool_action']);
});

test('nothing is computed ahead in the trained layout, and no history loads a model', async () => {
  const [trained, unloaded] = [await localGate(), await localGate({ layout: 'append-only' })];
  await trained.gate.load();
  for (const { chat, model } of [trained, unloaded]) {
    chat.user('Tidy up');
    await model.idle();
  }
  expect([trained.prefills.length, unloaded.prefills.length, unloaded.model.info]).toEqual([1, 0, undefined]);
});

test('however they interleave, one piece of work has the model at a time, and all of them finish', async () => {
  const jobs = fc.array(fc.constantFrom('call', 'spare', 'withdrawn'), { minLength: 1, maxLength: 12 });
  const property = fc.asyncProperty(fc.scheduler(), jobs, async (order, kinds) => {
    const schedule = new Schedule(1);
    let [busy, most, finished] = [0, 0, 0];
    async function work(signal?) {
      most = Math.max(most, ++busy);
      await until(signal, order.schedule(Promise.resolve())).finally(() => busy--);
      finished++;
    }
    const all = kinds.map(async (kind) => {
      await order.schedule(Promise.resolve());
      if (kind === 'spare') return schedule.whenIdle(work);
      if (kind === 'withdrawn') return expect(schedule.reserve(AbortSignal.abort())).rejects.toThrow();
      const { release } = await schedule.reserve(undefined);
      await work().finally(release);
    });
    await order.waitFor(Promise.all(all).then(() => schedule.idle()));
    expect(most).toBeLessThanOrEqual(1);
    expect(finished).toBe(kinds.filter((kind) => kind !== 'withdrawn').length);
  });
  await fc.assert(property, { seed: 4, numRuns: 200 });
});
