import { onAbort, throwIfAborted } from '../common/deadline.js';
import { Queue, type Release } from '../common/queue.js';

/** With more put off than this, work finishes where it is, so that a busy gate neither hoards nor loses any. */
const MAX_PUT_OFF = 8;

/** A share of the model, for one whole investigation. */
export interface Place {
  release: Release;
  /** Aborts when what is left of the holder's work should be put off, as another investigation waits. */
  wanted: AbortSignal;
}

/** Who uses a model when: investigations in order of arrival, and other work only while none waits. */
export class Schedule {
  readonly #places: Queue;
  readonly #isSingle: boolean;
  readonly #spare = new Queue(1);
  /** Investigations that hold a place or wait for one. */
  #demand = 0;
  #putOff = 0;
  #holder: AbortController | undefined;
  #spareWork: AbortController | undefined;

  constructor(places: number) {
    this.#places = new Queue(places);
    this.#isSingle = places === 1;
  }

  async reserve(signal: AbortSignal | undefined): Promise<Place> {
    this.#demand++;
    this.#spareWork?.abort();
    this.#hurryHolder();
    const leave = await this.#places.enter(signal).catch((error) => {
      this.#demand--;
      throw error;
    });
    const holder = new AbortController();
    this.#holder = holder;
    if (this.#demand > 1) this.#hurryHolder();
    let held = true;
    const release = (): void => {
      if (held) this.#demand--;
      held = false;
      leave();
    };
    return { release, wanted: holder.signal };
  }

  /** Runs `work` once the model is free. An investigation aborts it, and it then starts again afterwards. */
  async whenIdle<T>(work: (signal: AbortSignal) => Promise<T>, signal?: AbortSignal): Promise<T> {
    this.#putOff++;
    try {
      const release = await this.#spare.enter(signal);
      return await this.#untilUndisturbed(work, signal).finally(release);
    } finally {
      this.#putOff--;
    }
  }

  /** Resolves once there is no work left. */
  async idle(): Promise<void> {
    do await this.whenIdle(async () => {});
    while (this.#putOff > 0);
  }

  async #untilUndisturbed<T>(work: (signal: AbortSignal) => Promise<T>, signal?: AbortSignal): Promise<T> {
    for (;;) {
      const leave = await this.#places.enter(signal);
      const attempt = new AbortController();
      this.#spareWork = attempt;
      const unlink = onAbort(signal, (reason) => attempt.abort(reason));
      try {
        if (!this.#isSingle || this.#demand === 0) return await work(attempt.signal);
      } catch (error) {
        if (!attempt.signal.aborted) throw error;
        throwIfAborted(signal);
      } finally {
        unlink();
        leave();
      }
    }
  }

  #hurryHolder(): void {
    if (this.#isSingle && this.#putOff < MAX_PUT_OFF) this.#holder?.abort();
  }
}
