import {
  type Chunk,
  contextOverflow,
  type Engine,
  type EngineInfo,
  type GenerateRequest,
  replyRoom,
  type Turn,
} from '../engine.js';
import { Grammar } from '../grammar/grammar.js';
import type { ChatTokenizer } from './chat-tokenizer.js';
import { isLooping, likeliest, likeliestAllowed } from './choose-token.js';
import type { Decoder } from './decoder.js';

/** Enough to close any step, even one byte at a time. */
export const CLOSING_TOKENS = 88;

export interface Parts {
  info: EngineInfo;
  systemPrompt: string | undefined;
  tokenizer: ChatTokenizer;
  decoder: Decoder;
}

/** Greedy decoding on a local model. */
export class TransformersEngine implements Engine {
  readonly info: EngineInfo;
  readonly systemPrompt: string | undefined;
  readonly alive = true;
  readonly #tokenizer: ChatTokenizer;
  readonly #decoder: Decoder;

  constructor({ info, systemPrompt, tokenizer, decoder }: Parts) {
    this.info = info;
    this.systemPrompt = systemPrompt;
    this.#tokenizer = tokenizer;
    this.#decoder = decoder;
  }

  async *generate(
    { messages, maxTokens, schema, scripted }: GenerateRequest,
    { signal }: { signal: AbortSignal },
  ): AsyncIterable<Chunk> {
    const { bytesOf } = this.#tokenizer;
    const tokens = this.#prompt(messages, maxTokens);
    const reused = this.#decoder.reusable(tokens);
    const use = { computed: tokens.length - reused, reused };
    let logits = await this.#decoder.logitsAfter(tokens, signal);
    // A model that wants to think first is off its training if it has to start the answer at once.
    const thought = this.#tokenizer.emptyThought;
    if (likeliest(logits) === thought[0] && tokens.length + thought.length < this.info.contextTokens) {
      tokens.push(...thought);
      logits = await this.#decoder.logitsAfter(tokens, signal);
    }
    const budget = Math.min(maxTokens, this.info.contextTokens - tokens.length);
    const promptLength = tokens.length;
    const text = new TextDecoder();
    let grammar = schema && Grammar.of(schema);
    const script = scripted === undefined ? undefined : this.#tokenizer.encodeText(scripted);
    for (let left = budget; left > 0 && !grammar?.complete; left--) {
      if (left < budget) logits = await this.#decoder.logitsAfter(tokens, signal);
      const hurry = left <= Math.min(CLOSING_TOKENS, budget * 0.75) || isLooping(tokens.slice(promptLength));
      const own = grammar ? likeliestAllowed(logits, grammar, hurry, bytesOf) : likeliest(logits);
      const token = script ? script[budget - left] : own;
      const bytes = token === undefined ? undefined : bytesOf(token);
      if (token === undefined || !bytes) return;
      grammar &&= grammar.after(bytes, hurry);
      tokens.push(token);
      yield { text: text.decode(bytes, { stream: true }), ...(left === budget && { tokens: use }) };
    }
  }

  async prefill(messages: readonly Turn[], { signal }: { signal: AbortSignal }): Promise<void> {
    await this.#decoder.logitsAfter(this.#prompt(messages, 0), signal);
  }

  close(): Promise<void> {
    return this.#decoder.close();
  }

  #prompt(messages: readonly Turn[], maxTokens: number): number[] {
    const { contextTokens } = this.info;
    const tokens = this.#tokenizer.encode(messages);
    if (tokens.length + replyRoom(maxTokens, contextTokens) <= contextTokens) return tokens;
    throw contextOverflow(`${tokens.length} tokens and a reply, where the limit is ${contextTokens}.`);
  }
}
