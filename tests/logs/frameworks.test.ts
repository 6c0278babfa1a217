// Logs as the real packages write them, with scripted models.
import { Agent, tool as agentsTool, Runner, Usage } from '@openai/agents';
import { generateText, stepCountIs, tool } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { createAgent, FakeToolCallingModel, tool as langChainTool } from 'langchain';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { callsOf, readAll } from './support.js';

const [ASK, ARGS] = ['Send it', { to: 'zoë' }];
const schema = z.object({ to: z.string() });
const execute = async () => 'Sent';

async function aiSdk() {
  const replies = [
    { type: 'tool-call', toolCallId: 'a', toolName: 'send', input: JSON.stringify(ARGS) },
    { type: 'text', text: 'Done' },
  ];
  const usage = { inputTokens: {}, outputTokens: {} };
  const doGenerate = async () => ({
    content: [replies.shift()],
    finishReason: { unified: 'stop' },
    usage,
    warnings: [],
  });
  const tools = { send: tool({ inputSchema: schema, execute }) };
  const result = await generateText({
    model: new MockLanguageModelV3({ doGenerate }),
    prompt: ASK,
    tools,
    stopWhen: stepCountIs(2),
  });
  return { prompt: ASK, responseMessages: result.responseMessages };
}

function langChain() {
  const model = new FakeToolCallingModel({ toolCalls: [[{ id: 'a', name: 'send', args: ARGS }], []] });
  return createAgent({ model, tools: [langChainTool(execute, { name: 'send', schema })] }).invoke({ messages: ASK });
}

async function openAiAgents() {
  const replies = [
    { type: 'function_call', callId: 'a', name: 'send', arguments: JSON.stringify(ARGS) },
    { type: 'message', role: 'assistant', status: 'completed', content: [{ type: 'output_text', text: 'Done' }] },
  ];
  const model = { getResponse: async () => ({ usage: new Usage(), output: [replies.shift()] }) };
  const tools = [agentsTool({ name: 'send', description: '', parameters: schema, execute })];
  return (await new Runner({ tracingDisabled: true }).run(new Agent({ name: 'a', model, tools }), ASK)).history;
}

test.each([
  ['vercel-ai', aiSdk],
  ['langchain', langChain],
  ['openai-responses', openAiAgents],
])('a run of %s', async (format, runAgent) => {
  const [run] = await readAll(await runAgent());
  expect([run.format, callsOf(run)]).toEqual([format, [{ tool: 'send', arguments: ARGS }]]);
  expect(run.steps[0].before()[0]).toEqual({ role: 'user', content: ASK });
  expect(run.messages[2]).toEqual({ role: 'tool', tool_call_id: 'call_1', content: 'Sent' });
});
