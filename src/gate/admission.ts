import { onAbort, throwIfAborted } from '../common/deadline.js';
import { SeadError } from '../common/errors.js';

const MAX_WAITING = 1000;

/** Counts a gate's waiting calls, and stops them when it closes. */
export class Admission {
  readonly #stops = new Set<(reason: SeadError) => void>();
  readonly #unfinished = new Set<Promise<unknown>>();
  #waiting = 0;
  #closed: SeadError | undefined;

  /** `work` gets a signal that aborts when the caller's does, or the gate closes. */
  async admit<T>(signal: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    this.assertOpen();
    throwIfAborted(signal);
    if (this.#waiting >= MAX_WAITING) throw new SeadError('queue_full', 'The limit of 1,000 waiting calls is reached.');
    const controller = new AbortController();
    const stop = (reason: SeadError): void => controller.abort(reason);
    // Through a signal of our own, as many listeners on the caller's would make Node warn of a leak.
    const unlink = onAbort(signal && AbortSignal.any([signal]), stop);
    const forget = this.onClose(stop);
    this.#waiting++;
    try {
      return await work(controller.signal);
    } finally {
      this.#waiting--;
      unlink();
      forget();
    }
  }

  /** Gives the function that takes `stop` off the list again. */
  onClose(stop: (reason: SeadError) => void): () => void {
    if (this.#closed) stop(this.#closed);
    this.#stops.add(stop);
    return () => this.#stops.delete(stop);
  }

  /** Makes `close` wait for `work`, which has records to write. */
  track<T>(work: Promise<T>): Promise<T> {
    const forget = (): boolean => this.#unfinished.delete(work);
    this.#unfinished.add(work);
    work.then(forget, forget);
    return work;
  }

  assertOpen(): void {
    if (this.#closed) throw this.#closed;
  }

  async close(): Promise<void> {
    this.#closed ??= new SeadError('closed', 'The gate is closed.');
    for (const stop of this.#stops) stop(this.#closed);
    await Promise.allSettled(this.#unfinished);
  }
}
