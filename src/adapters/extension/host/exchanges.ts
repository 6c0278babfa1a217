// What is under way between the host and one client: calls, other requests, and readings of probes.
import { within } from '../../../common/deadline.js';
import { SeadError, toFailure } from '../../../common/errors.js';
import type { Json } from '../../../common/json.js';
import { randomId } from '../../../common/random-id.js';
import type { Parent } from '../../../gate/turns/turn.js';
import type { RelayRequest } from '../../../probes/relay/index.js';
import { REPLY_TIMEOUT_MS } from '../../../probes/relay/messages.js';
import { attempt, unavailable } from '../../shared/outcome.js';
import type { ToClient, ToHost } from '../messages.js';
import type { HostedChat } from './chat.js';
import type { Charge } from './quota.js';

interface Request {
  stop: AbortController;
  chat?: string;
  /** Once the client has been told to start. */
  running?: { parent: Parent; resolve(result: unknown): void; reject(error: Error): void };
}

export class Exchanges {
  readonly #requests = new Map<string, Request>();
  readonly #readings = new Map<string, (reply: unknown) => void>();
  readonly #ended = new AbortController();

  constructor(
    private readonly post: (message: ToClient) => void,
    private readonly charge: Charge,
  ) {}

  /** The tool that the gate runs is the client's: it starts with a message, and ends with one. */
  run(chat: HostedChat, message: ToHost<'run'>): void {
    const { id, tool, arguments: args = {} } = message;
    const call = { tool, arguments: args as Json };
    this.#track(id, async (request) => {
      request.chat = message.chat;
      const execute = (_: unknown, { parent }: { parent: Parent }): Promise<unknown> =>
        new Promise((resolve, reject) => {
          request.running = { parent, resolve, reject };
          this.post({ type: 'start', id, secret: chat.secretArguments(call), at: Date.now() });
        });
      let refund = (): void => {};
      try {
        refund = this.charge('calls', 1);
        const parent = this.#requests.get(message.parent ?? '')?.running?.parent;
        await chat.listProbes();
        const { refusal } = await attempt(chat.conversation, { call, execute, signal: request.stop.signal, parent });
        if (refusal) this.post({ type: 'refused', id, refusal, secret: chat.secretArguments(call) });
      } catch (error) {
        if (!request.running) this.post({ type: 'refused', id, refusal: unavailable(error), secret: [] });
      } finally {
        refund();
      }
    });
  }

  answer(id: string, work: (signal: AbortSignal) => Promise<unknown>): void {
    this.#track(id, ({ stop }) =>
      work(stop.signal).then(
        (value) => this.post({ type: 'answer', id, value }),
        (error) => this.post({ type: 'answer', id, error: toFailure(error) }),
      ),
    );
  }

  chatOf(id: string): string | undefined {
    return this.#requests.get(id)?.chat;
  }

  finish({ id, result, error }: ToHost<'finish'>): void {
    const running = this.#requests.get(id)?.running;
    if (error === undefined) running?.resolve(result);
    else running?.reject(new Error(error));
  }

  abort(id: string, why = 'The call was allowed, but its caller did not start it.'): void {
    const request = this.#requests.get(id);
    request?.stop.abort();
    request?.running?.reject(new Error(why));
  }

  probe(chat: string, request: RelayRequest): Promise<unknown> {
    const id = randomId();
    const ask = (): Promise<unknown> =>
      new Promise((resolve) => {
        this.#readings.set(id, resolve);
        this.post({ type: 'probe', id, chat, request });
      });
    return within(REPLY_TIMEOUT_MS, 'Its answer', this.#ended.signal, ask).finally(() => this.#readings.delete(id));
  }

  probed({ id, reply }: ToHost<'probed'>): void {
    this.#readings.get(id)?.(reply);
  }

  end(): void {
    for (const id of this.#requests.keys()) this.abort(id, 'Its caller went away before it reported a result.');
    this.#ended.abort();
  }

  #track(id: string, work: (request: Request) => Promise<void>): void {
    if (this.#requests.has(id)) throw new SeadError('invalid_input', 'That id is in use.');
    const request = { stop: new AbortController() };
    this.#requests.set(id, request);
    void work(request).finally(() => this.#requests.delete(id));
  }
}
