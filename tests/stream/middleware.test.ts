// The AI SDK's own loops, with a scripted LLM and a scripted judge.
import * as v7 from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import * as v6 from 'ai-v6';
import { MockLanguageModelV3 } from 'ai-v6/test';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { createStreamGuard, ReplyStopped, streamGuardMiddleware } from '../../src/stream/index.js';
import { never } from '../support/gate.js';
import { byWords, forever, inStep, readAll, scriptedGuard, sourceOf } from './support.js';

const usage = { inputTokens: { total: 3 }, outputTokens: { total: 5 } };
const finish = (unified = 'stop') => ({ type: 'finish', finishReason: { unified }, usage });
const delta = (delta, kind = 'text') => ({ type: `${kind}-delta`, id: kind, delta });
const block = (kind, ...deltas) => [
  { type: `${kind}-start`, id: kind },
  ...deltas.map((text) => delta(text, kind)),
  { type: `${kind}-end`, id: kind },
];
const START = { type: 'text-start', id: 'text' };
const CALL = { type: 'tool-call', toolCallId: '1', toolName: 'act', input: '{}' };
const whole = (content, unified = 'stop') => ({
  ...{ content, finishReason: { unified }, usage, warnings: [] },
  ...{ response: { body: content }, providerMetadata: { mock: { content } } },
});

describe.each([
  ['6', v6, MockLanguageModelV3],
  ['7', v7, MockLanguageModelV4],
])('AI SDK %s', (_, ai, Mock) => {
  /** `steps(verdicts)` gives what the LLM answers in each step: parts to stream, or a whole result. */
  async function setUp(steps, { script = byWords, ...options } = {}) {
    const { guard, asked, verdicts } = await scriptedGuard(script);
    const [left, sources, ran, errors] = [steps(verdicts), [], [], []];
    const llm = new Mock({
      doGenerate: async () => left.shift(),
      async doStream() {
        sources.push(sourceOf(left.shift()));
        return { stream: sources.at(-1).stream };
      },
    });
    const call = {
      model: ai.wrapLanguageModel({ model: llm, middleware: streamGuardMiddleware(guard, options) }),
      messages: ['Earlier.', 'Yes?', 'Go on.'].map((content, at) => ({ role: at % 2 ? 'assistant' : 'user', content })),
      tools: { act: ai.tool({ inputSchema: z.object({}), execute: () => ran.push('act') }) },
      stopWhen: ai.stepCountIs(3),
      onError: ({ error }) => errors.push(error),
    };
    return { call, asked, verdicts, sources, ran, errors };
  }

  test('a safe streamed run keeps its text, order, tools and usage', async () => {
    const { call, asked, ran } = await setUp(() => [
      [...block('reasoning', 'Hm'), ...block('text', 'Let me', ' look. On', 'e moment'), CALL, finish('tool-calls')],
      [...block('text', 'Done \ud83d', '\ude00'), finish()],
    ]);
    const result = ai.streamText(call);
    expect((await readAll(result.textStream)).text).toBe('Let me look. One momentDone 😀');
    const [first] = await result.steps;
    expect(first.content.map(({ type }) => type)).toEqual(['reasoning', 'text', 'tool-call', 'tool-result']);
    expect([await result.finishReason, (await result.totalUsage).outputTokens, ran]).toEqual(['stop', 10, ['act']]);
    expect(asked.at(-2)).toMatchObject({ user: 'Go on.', reply: 'Hm\n\nLet me look. One moment' });
  });

  test('a blocked stream finishes with content-filter, cancels the LLM, runs no tool and leaks in no part', async () => {
    async function* parts(verdicts) {
      yield START;
      for await (const text of inStep(verdicts, ['Fine. ', 'HARM. ']))
        yield* [{ type: 'raw', rawValue: text }, delta(text)];
      yield CALL;
      await never();
    }
    const { call, sources, ran, errors } = await setUp((verdicts) => [parts(verdicts)]);
    const result = ai.streamText({ ...call, includeRawChunks: true });
    const [{ pieces }, sent] = await Promise.all([
      readAll(result.fullStream),
      result.toUIMessageStreamResponse().text(),
    ]);
    expect(JSON.stringify(pieces) + sent).not.toMatch(/HARM|Violent/);
    expect(sent).toMatch(/Fine\. .*text-end.*"finishReason":"content-filter"/s);
    expect([await result.text, await result.rawFinishReason]).toEqual(['Fine. ', 'sead-blocked']);
    expect([sources[0].cancelled, ran, errors]).toEqual([true, [], []]);
  });

  test('a stream that cannot be checked finishes with an error', async () => {
    const { call, errors } = await setUp(() => [[...block('text', 'Fine.'), finish()]], { script: () => 'What?' });
    const result = ai.streamText(call);
    expect([(await readAll(result.textStream)).text, await result.finishReason]).toEqual(['', 'error']);
    expect(errors).toStrictEqual([new ReplyStopped('unavailable')]);
  });

  test.each([
    [{}, 'content-filter'],
    [{ checkReasoning: false }, 'stop'],
  ])('with %j, harmful reasoning ends in %s', async (options, reason) => {
    const streamed = [...block('reasoning', 'HARM'), ...block('text', 'No.'), finish()];
    const { call } = await setUp(() => [streamed, whole([{ type: 'reasoning', text: 'HARM' }])], options);
    expect([await ai.streamText(call).finishReason, (await ai.generateText(call)).finishReason]).toEqual([
      reason,
      reason,
    ]);
  });

  test('parts without text can neither overtake an unfinished sentence nor pile up behind it', async () => {
    const filler = { type: 'response-metadata' };
    const { call, sources } = await setUp(() => [forever(filler, START, delta('HARM'))]);
    expect(await ai.streamText(call).finishReason).toBe('content-filter');
    expect(sources[0].taken).toBeLessThan(4200);
  });

  test('an abort ends the stream while a check is under way', async () => {
    const caller = new AbortController();
    const { call, verdicts } = await setUp(() => [[...block('text', 'Fine.'), finish()]], {
      script: () => caller.abort(),
    });
    const { pieces } = await readAll(ai.streamText({ ...call, abortSignal: caller.signal }).fullStream);
    expect([pieces.at(-1).type, verdicts]).toEqual(['abort', []]);
  });

  test('a whole reply takes one check, and a blocked one is gone from the result with its tool calls', async () => {
    const steps = ['One. Two', 'Fine. HARM'].map((text) => whole([{ type: 'text', text }, CALL], 'tool-calls'));
    const { call, asked, ran } = await setUp(() => steps);
    const result = await ai.generateText(call);
    expect(result.steps.map(({ text, finishReason }) => [text, finishReason])).toEqual([
      ['One. Two', 'tool-calls'],
      ['', 'content-filter'],
    ]);
    expect([ran, asked.length]).toEqual([['act'], 2]);
    expect(JSON.stringify([result, result.steps, result.response])).not.toContain('HARM');
  });

  test('a whole reply that cannot be checked throws', async () => {
    const { call } = await setUp(() => [whole([{ type: 'text', text: 'Fine.' }])], { script: () => '' });
    await expect(ai.generateText(call)).rejects.toStrictEqual(new ReplyStopped('unavailable'));
  });
});

test('structured output that is not among the content is checked too', async () => {
  const { guard } = await scriptedGuard();
  const llm = new MockLanguageModelV4({ doGenerate: { ...whole([]), structuredOutputText: '{"a":"HARM"}' } });
  const model = v7.wrapLanguageModel({ model: llm, middleware: streamGuardMiddleware(guard) });
  const result = await model.doGenerate({ prompt: [] });
  expect([result.finishReason.unified, result.structuredOutputText]).toEqual(['content-filter', undefined]);
});

test('a guard that was not awaited is refused', () => {
  expect(() => streamGuardMiddleware(createStreamGuard())).toThrow('await createStreamGuard()');
});
