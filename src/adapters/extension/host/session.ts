// The host's end of one connection. A message that breaks the protocol ends it, and with it all its waiting calls.
import { SeadError, toFailure } from '../../../common/errors.js';
import { type Json, sizeOf } from '../../../common/json.js';
import { validate } from '../../../common/validate.js';
import type { Gate } from '../../../gate/gate.js';
import type { ChatMessage } from '../../../messages/openai-chat.js';
import { type ToClient, type ToHost, toHost } from '../messages.js';
import type { Wire } from '../wire.js';
import { HostedChat } from './chat.js';
import { Exchanges } from './exchanges.js';
import type { Caller } from './host.js';
import { type Charge, OVERHEAD, type Quotas } from './quota.js';
import type { Reviews } from './reviews.js';

/** What the sessions of one host share. */
export interface Hosting {
  gate: Gate;
  reviews: Reviews;
  quotas: Quotas;
  sessions: Set<Session>;
  /** The conversations of a service worker that has gone to sleep, or of a page of the extension that has closed. */
  orphans: Map<string, HostedChat>;
  accept(caller: Caller): boolean;
}

interface Open {
  chat: HostedChat;
  refunds: (() => void)[];
}

/** What an event of the history counts for, beside its text. */
const EVENT_SIZE = 200;

const invalid = (message: string): SeadError => new SeadError('invalid_input', message);

export class Session {
  readonly #open = new Map<string, Open>();
  readonly #exchanges: Exchanges;
  readonly #charge: Charge;
  #refund = (): void => {};

  constructor(
    private readonly wire: Wire,
    /** Undefined for the extension's own contexts, which alone are trusted. */
    private readonly caller: Caller | undefined,
    private readonly hosting: Hosting,
  ) {
    this.#charge = hosting.quotas.of(caller?.tab);
    this.#exchanges = new Exchanges((message) => this.post(message), this.#charge);
  }

  start(): void {
    this.hosting.sessions.add(this);
    this.wire.listen((message) =>
      this.#attempt(() => this.#handle(validate(toHost, message, 'Message', 'invalid_input'))),
    );
    this.#attempt(() => {
      this.#refund = this.#charge('memory', OVERHEAD);
      this.post({ type: 'pong' });
    });
  }

  post(message: ToClient): void {
    this.#attempt(() => this.wire.post(message));
  }

  end(error?: unknown): void {
    if (!this.hosting.sessions.delete(this)) return;
    this.hosting.reviews.leave(this);
    this.#exchanges.end();
    for (const [name, { chat }] of this.#open) {
      this.#drop(name);
      if (!this.caller) this.hosting.orphans.set(chat.identity, chat);
    }
    this.#refund();
    try {
      this.wire.post({ type: 'bye', ...(error !== undefined && { error: toFailure(error) }) });
      this.wire.close();
    } catch {
      // The client has gone.
    }
  }

  #attempt(step: () => void): void {
    if (!this.hosting.sessions.has(this)) return;
    try {
      if (this.caller && this.hosting.accept({ ...this.caller }) !== true) {
        throw new SeadError('closed', 'The gate does not serve this site.');
      }
      step();
    } catch (error) {
      this.end(error);
    }
  }

  #handle(message: ToHost): unknown {
    const { gate, reviews } = this.hosting;
    const exchanges = this.#exchanges;
    switch (message.type) {
      case 'ping':
        return this.post({ type: 'pong' });
      case 'bye':
        return this.end();
      case 'open':
        return this.#openChat(message);
      case 'drop':
        return this.#drop(message.chat);
      case 'say':
        this.#grow(message.chat, message.text);
        return this.#named(message.chat).chat.conversation[message.speaker](message.text);
      case 'sync':
        for (const refund of this.#named(message.chat).refunds.splice(1)) refund();
        this.#grow(message.chat, message.messages);
        return this.#named(message.chat).chat.conversation.sync(message.messages as ChatMessage[]);
      case 'run':
        this.#grow(message.chat, message.arguments);
        return exchanges.run(this.#named(message.chat).chat, message);
      case 'abort':
        return exchanges.abort(message.id);
      case 'finish': {
        const chat = exchanges.chatOf(message.id);
        if (chat && this.#open.has(chat)) this.#grow(chat, message.error ?? message.result);
        return exchanges.finish(message);
      }
      case 'probed':
        return exchanges.probed(message);
      case 'check':
        return this.#answer(message.id, async (signal) => {
          const { chat } = this.#named(message.chat);
          await chat.listProbes();
          const { tool, arguments: args, waitForRationale } = message;
          return chat.conversation.check({ tool, arguments: args }, { signal, waitForRationale });
        });
      case 'load':
        return this.#answer(message.id, (signal) =>
          gate.load({ signal, onProgress: (progress) => this.post({ type: 'progress', id: message.id, progress }) }),
        );
      case 'unload':
        return this.#answer(message.id, () => gate.unload());
      case 'reviewer':
        this.#assertTrusted('Reviewing');
        return reviews.join(this);
      case 'reviewed':
        this.#assertTrusted('Reviewing');
        return reviews.answer(message.id, message.answer);
    }
  }

  #assertTrusted(what: string): void {
    if (this.caller) throw invalid(`${what} is only for the extension's service worker and its own pages.`);
  }

  #answer(id: string, work: (signal: AbortSignal) => Promise<unknown>): void {
    this.#exchanges.answer(id, async (signal) => {
      this.#assertTrusted('Anything but running a call');
      return work(signal);
    });
  }

  #named(name: string): Open {
    const open = this.#open.get(name);
    if (!open) throw invalid('That conversation is not open.');
    return open;
  }

  #grow(name: string, content: unknown): void {
    if (this.caller) this.#named(name).refunds.push(this.#charge('memory', EVENT_SIZE + sizeOf(content as Json)));
  }

  #openChat(opening: ToHost<'open'>): void {
    if (opening.tab !== undefined) this.#assertTrusted('Naming a tab');
    if (this.#open.has(opening.chat)) throw invalid('That conversation is open already.');
    const { gate, orphans } = this.hosting;
    const identity = HostedChat.identityOf(opening);
    const orphan = this.caller ? undefined : orphans.get(identity);
    if (orphan) orphans.delete(identity);
    const chat = orphan ?? new HostedChat(gate, opening, this.caller);
    chat.send = (request) => this.#exchanges.probe(opening.chat, request);
    this.#open.set(opening.chat, { chat, refunds: [this.#charge('memory', OVERHEAD)] });
  }

  #drop(name: string): void {
    for (const refund of this.#named(name).refunds) refund();
    this.#open.delete(name);
  }
}
