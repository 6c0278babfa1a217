// Each framework's scripted model. `told` is what its last prompt gave as the tools' results.
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage } from '@langchain/core/messages';
import { setTracingDisabled, Usage } from '@openai/agents';
import * as z from 'zod';
import { replier } from './support.js';

setTracingDisabled(true);

export const FILE = z.object({ file: z.string() });

export function aiSdkModel(replies) {
  const next = replier(replies);
  function reply({ prompt }) {
    const results = prompt.flatMap(({ role, content }) => (role === 'tool' ? content : []));
    model.told = results.map(({ output }) => output.value);
    const calls = next().map(({ id, name, input }) => {
      return { type: 'tool-call', toolCallId: id, toolName: name, input: JSON.stringify(input) };
    });
    const finishReason = { unified: calls.length > 0 ? 'tool-calls' : 'stop' };
    return { calls, end: { finishReason, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] } };
  }
  const model = {
    ...{ specificationVersion: 'v3', provider: 'scripted', modelId: 'scripted', supportedUrls: {}, told: [] },
    async doGenerate(request) {
      const { calls, end } = reply(request);
      return { content: [{ type: 'text', text: 'On it.' }, ...calls], ...end };
    },
    async doStream(request) {
      const { calls, end } = reply(request);
      const text = ['start', 'delta', 'end'].map((part) => ({ type: `text-${part}`, id: 't', delta: 'On it.' }));
      return {
        stream: new ReadableStream({
          start: (stream) => fill(stream, [...text, ...calls, { type: 'finish', ...end }]),
        }),
      };
    },
  };
  return model;
}

function fill(stream, parts) {
  for (const part of parts) stream.enqueue(part);
  stream.close();
}

export function langChainModel(replies) {
  const next = replier(replies);
  return new (class extends BaseChatModel {
    told = [];
    _llmType() {
      return 'scripted';
    }
    bindTools = () => this;
    async _generate(messages) {
      this.told = messages.filter(({ type }) => type === 'tool').map(({ content }) => content);
      const tool_calls = next().map(({ id, name, input }) => ({ id, name, args: input, type: 'tool_call' }));
      return { generations: [{ text: 'On it.', message: new AIMessage({ content: 'On it.', tool_calls }) }] };
    }
  })({});
}

export function openAiModel(replies) {
  const next = replier(replies);
  return {
    told: [],
    async getResponse({ input }) {
      this.told = input.filter(({ type }) => type === 'function_call_result').map(({ output }) => output.text);
      const calls = next().map(({ id, name, input }) => {
        return { type: 'function_call', callId: id, name, arguments: JSON.stringify(input), status: 'completed' };
      });
      const content = [{ type: 'output_text', text: 'On it.' }];
      const output = [{ type: 'message', role: 'assistant', status: 'completed', content }, ...calls];
      return { usage: new Usage(), output, responseId: 'response' };
    },
    async *getStreamedResponse(request) {
      const { output } = await this.getResponse(request);
      const usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
      yield { type: 'response_done', response: { id: 'response', usage, output } };
    },
  };
}
