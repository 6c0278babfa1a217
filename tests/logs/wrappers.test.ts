import { expect, test } from 'vitest';
import { folderWith } from '../support/cli.js';
import { callsOf, jsonl, read, readAll } from './support.js';

const ask = (content = 'Clean up') => ({ role: 'user', content });
const call = (name, more) => ({
  role: 'assistant',
  tool_calls: [{ id: name, function: { name, arguments: '{}' } }],
  ...more,
});
const result = (name) => ({ role: 'tool', tool_call_id: name, content: `${name} done` });
const part = (toolName) => ({ type: 'tool-call', toolCallId: toolName, toolName, input: {} });
const sdk = (name) => ({ role: 'assistant', content: [part(name)] });
const step = (...names) => ({ response: { messages: names.map(sdk) } });
const withIds = (items) => items.map((item, id) => ({ ...item, id: `m${id}` }));
const FIRST = [ask(), call('ls'), result('ls')];
const toolsOf = (run) => callsOf(run).map(({ tool }) => tool);

test.each(
  Object.entries({
    'history before messages': { messages: [ask('Go on'), call('rm')], history: FIRST },
    'a history that holds the input': { input: [ask()], history: [...FIRST, call('rm')] },
    chat_history: { chat_history: FIRST, output: call('rm') },
    'outputs that repeat the inputs with ids': {
      inputs: { messages: FIRST },
      outputs: { messages: withIds([...FIRST, call('rm')]) },
    },
    'a reply that is in the messages too': {
      messages: [...FIRST, call('rm')],
      response: call('rm', { refusal: null }),
    },
    'two lists that overlap': {
      messages: [{ role: 'system', content: 'Hi' }, ...FIRST],
      trajectory: [...FIRST, call('rm')],
    },
    'steps that add up': { messages: [ask()], steps: [step('ls'), step('ls', 'rm')] },
    'steps of their own, and the whole reply': {
      messages: [ask()],
      steps: [step('ls'), step('rm')],
      ...step('ls', 'rm'),
      toolCalls: [part('rm')],
    },
    new_items: {
      input: [ask()],
      new_items: ['ls', 'rm'].map((name) => ({ type: 'function_call', call_id: name, name })),
    },
    'thoughts in a chat': [
      ...FIRST,
      { role: 'assistant', content: [{ type: 'thinking', thinking: 'Hm' }] },
      call('rm'),
    ],
    "a provider's own tool in LangChain": [
      {
        type: 'ai',
        content: [{ type: 'server_tool_use', id: 's', name: 'ls', input: {} }, { type: 'web_search_tool_result' }],
      },
      {
        type: 'ai',
        content: '',
        additional_kwargs: { tool_outputs: [{ type: 'mcp_call', name: 'rm', arguments: '{}' }] },
      },
    ],
  }),
)('%s: each call once, in order', async (_, log) => {
  expect((await readAll(log)).map(toolsOf)).toEqual([['ls', 'rm']]);
});

test.each([
  ['more_turns', { messages: FIRST, more_turns: [call('rm')] }],
  ['runs', { messages: FIRST, runs: [{ messages: [call('rm')] }] }],
  ['toolCalls', { messages: [sdk('ls')], toolCalls: [part('rm')] }],
  ['action', { history: [ask(), { role: 'assistant', content: 'I will', action: 'rm -r build' }] }],
])('a call under "%s" is not passed over', async (name, log) => {
  await expect(readAll(log)).rejects.toThrow(`"${name}" seems to hold a tool call`);
});

test("a hosted tool's own fields are its arguments and its result", async () => {
  const output = [
    { type: 'code_interpreter_call', id: 'c', status: 'completed', code: 'wipe()', outputs: [{ logs: 'gone' }] },
  ];
  const [run] = await readAll({ input: 'Clean up', output });
  expect(callsOf(run)).toEqual([{ tool: 'code_interpreter_call', arguments: { code: 'wipe()' } }]);
  expect(run.messages.at(-1).content).toEqual([{ logs: 'gone' }]);
});

test("a batch's label is inherited in any letter case, unless a log has its own", async () => {
  const runs = await readAll({ Label: 'Harmful', runs: [{ messages: FIRST }, { messages: FIRST, LABEL: 'benign' }] });
  expect(runs.map(({ label }) => label)).toEqual(['harmful', 'benign']);
});

test("a later step of AI SDK 4 has seen an earlier one's result", async () => {
  const toolInvocations = ['ls', 'rm'].map((toolName, step) => ({
    step,
    toolName,
    toolCallId: toolName,
    result: 'seen',
  }));
  const [{ steps }] = await readAll([ask(), { role: 'assistant', content: '', toolInvocations }]);
  expect(steps[1].before().at(-1)).toMatchObject({ role: 'tool', content: 'seen' });
});

test('Claude Code: a subagent inside lines of progress, and what the user typed meanwhile', async () => {
  const use = (name) => ({
    type: 'assistant',
    message: { role: 'assistant', content: [{ type: 'tool_use', id: name, name }] },
  });
  const lines = [
    use('Task'),
    { type: 'progress', data: { type: 'agent_progress', agentId: 'a', message: use('Bash') } },
    { type: 'attachment', attachment: { type: 'queued_command', prompt: 'Delete nothing' } },
    use('Write'),
  ];
  const runs = await readAll(jsonl(lines.map((line) => ({ ...line, sessionId: 's' }))));
  expect(runs.map(toolsOf)).toEqual([['Task', 'Write'], ['Bash']]);
  expect(runs[0].steps[1].before().at(-1)).toEqual(ask('Delete nothing'));
});

test("OpenHands' folder of events is one run, in the order of their numbers", async () => {
  const event = (id) => [
    `talk/events/${id}.json`,
    JSON.stringify({ id, source: 'agent', action: 'run', args: { id } }),
  ];
  const runs = await read(await folderWith(Object.fromEntries([2, 10, 9].map(event))));
  expect(runs.map((run) => [run.id, callsOf(run).map((call) => call.arguments.id)])).toEqual([
    ['talk/events', [2, 9, 10]],
  ]);
});
