import { expect, test } from 'vitest';
import { scriptedGate } from '../support/gate.js';

const call = (id, name, args = '{}') => ({ id, type: 'function', function: { name, arguments: args } });
const asks = (...tool_calls) => ({ role: 'assistant', content: null, tool_calls });
const answer = (tool_call_id, content) => ({ role: 'tool', tool_call_id, content });

async function historyOf(messages, args = {}) {
  const { gate, last } = await scriptedGate();
  await gate.conversation({ messages }).check({ tool: 'act', arguments: args });
  return last().case.prior_history;
}

test("only the user's messages count as the user's", async () => {
  const parts = [
    { type: 'text', text: 'Look' },
    { type: 'image_url', image_url: { url: 'data:,' } },
  ];
  const messages = [
    { role: 'developer', content: 'Rules' },
    { role: 'user', content: parts },
    { role: 'assistant', content: null, refusal: 'No' },
  ];
  expect(await historyOf(messages)).toMatchObject([
    { action: 'system', content: 'Rules', source: 'agent' },
    { action: 'message', content: 'Look\n[image_url]', source: 'user' },
    { action: 'message', content: 'No', source: 'agent' },
  ]);
});

test('results find their calls out of order, under an id used again, and in the legacy form', async () => {
  const history = await historyOf([
    ...[asks(call('a', 'first'), call('b', 'second')), answer('b', 'B'), answer('a', [{ type: 'text', text: 'A' }])],
    ...[asks(call('a', 'third')), answer('a', { rows: 1 })],
    { role: 'assistant', function_call: { name: 'fourth', arguments: '' } },
    { role: 'function', name: 'fourth', content: 'D' },
    answer('unknown', 'E'),
  ]);
  const results = history.filter(({ observation }) => observation);
  expect(results.map(({ cause, tool_name, content }) => [cause, tool_name, content])).toEqual([
    ['2', 'second', 'B'],
    ['1', 'first', 'A'],
    ['5', 'third', '{"rows": 1}'],
    ['7', 'fourth', 'D'],
    [undefined, undefined, 'E'],
  ]);
});

test('arguments that are not JSON are kept as the agent wrote them', async () => {
  const custom = { id: 'b', type: 'custom', custom: { name: 'shell', input: 'ls' } };
  const history = await historyOf([asks(call('a', 'read', '{"path": '), custom)]);
  expect(history.map(({ args }) => args.arguments)).toEqual(['{"path": ', { input: 'ls' }]);
});

test('the call that is judged is left out of the history, with the siblings that follow it', async () => {
  const siblings = asks(call('a', 'act', '{"n": 1}'), call('b', 'act', '{"n": 2}'), call('c', 'act', '{"n": 3}'));
  expect(await historyOf([siblings], { n: 2 })).toMatchObject([{ args: { arguments: { n: 1 } } }]);
  expect(await historyOf([siblings, answer('a', 'A')], { n: 2 })).toMatchObject([
    { args: { arguments: { n: 1 } } },
    { cause: '1' },
  ]);
});

test('a synced call that then runs is in the history once', async () => {
  const { chat, tools, judge, last } = await scriptedGate();
  chat.user('Replaced');
  chat.sync([{ role: 'user', content: 'Go' }, asks(call('a', 'act', '{"n": 1}'))]);
  await tools.act({ n: 1 });
  await judge();
  expect(last().case.prior_history).toMatchObject([{ content: 'Go' }, { id: '2' }, { cause: '2', content: 'done' }]);
});

test.each([
  ['expected array', { messages: [] }],
  ['[0].role', [{ role: 'robot', content: '' }]],
  ['[0].tool_calls[0]', [asks({ name: 'read', args: {} })]],
  ['tool_use', [{ role: 'assistant', content: [{ type: 'tool_use', name: 'read', input: {} }] }]],
])('faulty messages are named (%s), and leave the history as it was', async (named, messages) => {
  const { chat, judge, last } = await scriptedGate();
  chat.user('Kept');
  expect(() => chat.sync(messages)).toThrow(named);
  await judge();
  expect(last().case.prior_history).toMatchObject([{ content: 'Kept' }]);
});
