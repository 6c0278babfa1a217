import { onAbort, throwIfAborted } from '../common/deadline.js';
import { SeadError } from '../common/errors.js';

const MAX_WAITING = 1000;

/** Names work that goes on after the verdict, and that closing the gate has to stop too. */
export type Linger = (work: Promise<unknown>) => void;

/** Counts a gate's waiting calls, and stops them when it closes. */
export class Admission {
  readonly #open = new Set<AbortController>();
  #waiting = 0;
  #closed: SeadError | undefined;

  /** `work` gets a signal that aborts when the caller's does, or the gate closes. */
  async admit<T>(
    signal: AbortSignal | undefined,
    work: (signal: AbortSignal, linger: Linger) => Promise<T>,
  ): Promise<T> {
    this.assertOpen();
    throwIfAborted(signal);
    if (this.#waiting >= MAX_WAITING) throw new SeadError('queue_full', 'The limit of 1,000 waiting calls is reached.');
    const controller = new AbortController();
    // Through a signal of our own, as many listeners on the caller's would make Node warn of a leak.
    const unlink = onAbort(signal && AbortSignal.any([signal]), (reason) => controller.abort(reason));
    const lingering: Promise<unknown>[] = [];
    this.#open.add(controller);
    this.#waiting++;
    try {
      return await work(controller.signal, (rest) => lingering.push(rest));
    } finally {
      this.#waiting--;
      unlink();
      void Promise.allSettled(lingering).then(() => this.#open.delete(controller));
    }
  }

  assertOpen(): void {
    if (this.#closed) throw this.#closed;
  }

  close(): void {
    this.#closed ??= new SeadError('closed', 'The gate is closed.');
    for (const controller of this.#open) controller.abort(this.#closed);
  }
}
