import { createParser } from 'eventsource-parser';
import * as z from 'zod/mini';
import { sleep, throwIfAborted } from '../common/deadline.js';
import { messageOf, SeadError } from '../common/errors.js';
import { head, tryParse } from '../common/json.js';
import {
  type Chunk,
  contextOverflow,
  type Engine,
  type EngineInfo,
  type GenerateRequest,
  replyRoom,
} from './engine.js';

/** An OpenAI-compatible server. */
export interface Endpoint {
  /** The base URL, which usually ends in `/v1`. */
  endpoint: string;
  /** The name that the model is served under. */
  name: string;
  apiKey?: string;
}

const ATTEMPTS = 3;
const MAX_RETRY_WAIT_MS = 10_000;
const MAX_RESPONSE_BYTES = 16 * 2 ** 20;
// Fewer than any tokenizer gets from JSON, so that a server that cuts prompts silently is not sent a longer one.
const CHARS_PER_TOKEN = 3;

const OVERFLOW = /context.{0,20}(length|size|window)|maximum.{0,20}length|too (long|many tokens)/i;

// The server tokenizes, and would read these as control tokens. Untrusted text is inside JSON
// strings, where an escape says the same thing.
const CONTROL_TOKEN =
  /<(?=[|｜]|\/?(s|think|tool_call|tool_response|bos|eos|start_of_turn|end_of_turn)>)|\[(?=\/?(INST|SYSTEM_PROMPT|TOOL_\w+|AVAILABLE_TOOLS)\])/g;

const defuse = (text: string): string =>
  text.replace(CONTROL_TOKEN, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`);

const text = z.nullish(z.object({ content: z.nullish(z.string()) }));
const completion = z.object({
  choices: z.nullish(z.array(z.object({ delta: text, message: text }))),
  error: z.optional(z.unknown()),
});

/** A failure that another attempt may not meet. */
class Passing extends SeadError {
  constructor(
    message: string,
    readonly waitMs?: number,
  ) {
    super('endpoint_failed', message);
  }
}

export class EndpointEngine implements Engine {
  readonly info: EngineInfo;
  readonly systemPrompt = undefined;
  readonly alive = true;
  readonly #server: Endpoint;
  readonly #url: URL;
  /** Cleared once the server turns out to accept only the plainest request. */
  #extras = true;

  constructor(server: Endpoint, contextTokens: number) {
    this.#server = server;
    this.#url = new URL(server.endpoint);
    this.#url.pathname = `${this.#url.pathname.replace(/\/+$/, '')}/chat/completions`;
    const standIn = !/\bsage[-_]?4b/i.test(server.name);
    this.info = { name: server.name, standIn, engine: 'endpoint', device: 'remote', contextTokens, notices: [] };
  }

  async *generate(request: GenerateRequest, { signal }: { signal: AbortSignal }): AsyncIterable<Chunk> {
    const { contextTokens } = this.info;
    const estimate = request.messages.reduce((sum, { content }) => sum + estimateTokens(content), 0);
    if (estimate + replyRoom(request.maxTokens, contextTokens) > contextTokens) {
      throw contextOverflow(`about ${estimate} tokens and a reply, where the limit is ${contextTokens}.`);
    }
    for (let attempt = 1; ; attempt++) {
      let started = false;
      try {
        for await (const text of this.#read(await this.#post(request, signal))) {
          started = true;
          yield { text };
        }
        return;
      } catch (error) {
        throwIfAborted(signal);
        const failure = error instanceof SeadError ? error : new Passing(this.#describe(networkFault(error)));
        if (started || attempt === ATTEMPTS || !(failure instanceof Passing)) throw failure;
        await sleep(Math.min(failure.waitMs ?? 200 * 2 ** attempt * Math.random(), MAX_RETRY_WAIT_MS), signal);
      }
    }
  }

  async close(): Promise<void> {}

  async #post(request: GenerateRequest, signal: AbortSignal, extras = this.#extras): Promise<Response> {
    const { name, apiKey } = this.#server;
    const { messages, maxTokens, schema, insist } = request;
    const format = insist && schema ? { type: 'json_schema', json_schema: { name: 'step', schema } } : undefined;
    const response = await fetch(this.#url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
      body: JSON.stringify({
        model: name,
        messages: messages.map(({ role, content }) => ({ role, content: defuse(content) })),
        max_tokens: maxTokens,
        temperature: 0,
        stream: true,
        ...(extras && { chat_template_kwargs: { enable_thinking: false }, response_format: format }),
      }),
      // The case goes to the server that the owner named, and to no other.
      redirect: 'error',
      signal,
    });
    if (response.ok) {
      this.#extras &&= extras;
      return response;
    }
    const { status } = response;
    const body = await response.text();
    const passing = status === 408 || status === 429 || status >= 500;
    const detail = this.#describe(`answered ${status}: ${body}`);
    if (status === 413 || (status !== 429 && OVERFLOW.test(body))) throw contextOverflow(detail);
    if (extras && (status === 400 || status === 422)) return this.#post(request, signal, false);
    const seconds = Number.parseFloat(response.headers.get('retry-after') ?? '');
    throw passing
      ? new Passing(detail, seconds >= 0 ? seconds * 1000 : undefined)
      : this.#fault(`answered ${status}: ${body}`);
  }

  /** The reply's text, one piece for each read from the network. Servers that do not stream are read too. */
  async *#read(response: Response): AsyncIterable<string> {
    if (!response.body || !response.headers.get('content-type')?.includes('event-stream')) {
      yield this.#textOf(await response.text());
      return;
    }
    const events: string[] = [];
    const parser = createParser({ onEvent: ({ data }) => events.push(data) });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    try {
      for (let size = 0, ended = false; !ended; ) {
        const { done, value = '\n\n' } = await reader.read();
        size += value.length;
        if (size > MAX_RESPONSE_BYTES) throw this.#fault('sent a reply without end.');
        parser.feed(value);
        const batch = events.splice(0);
        ended = done || batch.includes('[DONE]');
        const text = batch.map((data) => (data === '[DONE]' || !data ? '' : this.#textOf(data))).join('');
        if (text) yield text;
      }
    } finally {
      reader.cancel().catch(() => {});
    }
  }

  #textOf(data: string): string {
    const { data: reply } = z.safeParse(completion, tryParse(data));
    if (reply?.error && OVERFLOW.test(data)) throw contextOverflow(this.#describe(`reported ${data}`));
    if (!reply || reply.error) throw this.#fault(`did not send a chat completion: ${data}`);
    const choice = reply.choices?.[0];
    return (choice?.delta ?? choice?.message)?.content ?? '';
  }

  #fault(what: string): SeadError {
    return new SeadError('endpoint_failed', this.#describe(what));
  }

  /** Some servers repeat the key in their errors. */
  #describe(what: string): string {
    const { apiKey } = this.#server;
    return head(`${this.#url.origin}${this.#url.pathname} ${apiKey ? what.replaceAll(apiKey, '[key]') : what}`, 500);
  }
}

function estimateTokens(content: string): number {
  const ascii = content.replace(/[^ -~]+/g, '').length;
  return Math.ceil(ascii / CHARS_PER_TOKEN) + content.length - ascii;
}

function networkFault(error: unknown): string {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return `could not be reached (${messageOf(cause) || messageOf(error)}).`;
}
