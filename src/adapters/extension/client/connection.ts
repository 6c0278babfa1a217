import { onAbort, sleep, throwIfAborted, until, within } from '../../../common/deadline.js';
import { SeadError, toFailure } from '../../../common/errors.js';
import type { Wire } from '../wire.js';
import { HOST_LEFT, Link } from './link.js';

const CONNECT_MS = 15_000;
const FIRST_ANSWER_MS = 1000;
const CONFIRM_MS = 2000;
const RETRY_MS = 100;

/** Gives a link that is alive, and makes a new one when it has to. */
export class Connection {
  readonly #closed = new AbortController();
  #link: Link | undefined;
  #pending: Promise<Link> | undefined;

  constructor(
    private readonly dial: () => Promise<Wire>,
    private readonly onLink: (link: Link) => void,
  ) {}

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  /** Those who ask are answered in order, which keeps a conversation's messages in theirs. */
  link(): Promise<Link> {
    this.#pending ??= this.#alive().finally(() => {
      this.#pending = undefined;
    });
    return this.#pending;
  }

  close(): void {
    this.#closed.abort(new SeadError('closed', 'The gate is closed.'));
    this.#link?.end(this.closed.reason);
  }

  async #alive(): Promise<Link> {
    const known = this.#link;
    if (known && !known.isWatched) {
      known.post({ type: 'ping' });
      await known.pong(CONFIRM_MS).catch(() => {});
    }
    if (known && !known.lost.aborted) return known;
    const link = await within(CONNECT_MS, 'Connecting', this.closed, (signal) => this.#connect(signal)).catch(
      (error) => {
        if (toFailure(error).code !== 'timeout') throw error;
        throw new SeadError('timeout', `No offscreen document answered in ${CONNECT_MS} ms. Does it call hostGate?`);
      },
    );
    this.#link = link;
    this.onLink(link);
    return link;
  }

  /** A document that has just opened may not be listening yet. */
  async #connect(signal: AbortSignal): Promise<Link> {
    for (let patience = FIRST_ANSWER_MS; ; patience *= 1.5) {
      throwIfAborted(signal);
      const link = new Link(await until(signal, this.dial()));
      try {
        await link.pong(Math.min(patience, CONNECT_MS)).finally(onAbort(signal, (reason) => link.end(reason)));
        return link;
      } catch (error) {
        if (error !== HOST_LEFT) throw error;
      }
      await sleep(RETRY_MS, signal);
    }
  }
}
