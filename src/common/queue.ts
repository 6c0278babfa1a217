import { onAbort } from './deadline.js';

/** Gives a place back. Calling it again does nothing. */
export type Release = () => void;

/** Lets `places` holders in at a time, in order of arrival. */
export class Queue {
  readonly #waiting = new Set<() => void>();
  #free: number;

  constructor(places: number) {
    this.#free = places;
  }

  /** Rejects, and leaves the line, if `signal` aborts before a place is free. */
  enter(signal?: AbortSignal): Promise<Release> {
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        unlink();
        let held = true;
        resolve(() => {
          if (held) this.#free++;
          held = false;
          this.#advance();
        });
      };
      this.#waiting.add(admit);
      const unlink = onAbort(signal, (reason) => {
        this.#waiting.delete(admit);
        reject(reason);
      });
      this.#advance();
    });
  }

  #advance(): void {
    for (const admit of this.#waiting) {
      if (this.#free === 0) return;
      this.#free--;
      this.#waiting.delete(admit);
      admit();
    }
  }
}
