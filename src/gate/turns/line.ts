import { onAbort } from '../../common/deadline.js';
import type { Release } from '../../common/queue.js';

export interface Claim {
  readonly tool: string;
  /** Shared claims may hold the line together. */
  readonly shared: boolean;
}

/** Calls in order of arrival. None overtakes, so readers cannot starve a writer. */
export class Line {
  readonly holders = new Set<Claim>();
  readonly #waiting = new Map<Claim, () => void>();

  /** Takes its place at once. Rejects, and leaves, if `signal` aborts before its turn. */
  enter({ tool, shared }: Claim, signal?: AbortSignal): Promise<Release> {
    const claim = { tool, shared };
    const leave = (): void => {
      this.#waiting.delete(claim);
      this.holders.delete(claim);
      this.#advance();
    };
    return new Promise((resolve, reject) => {
      this.#waiting.set(claim, () => {
        unlink();
        resolve(leave);
      });
      const unlink = onAbort(signal, (reason) => {
        reject(reason);
        leave();
      });
      this.#advance();
    });
  }

  #advance(): void {
    for (const [claim, admit] of this.#waiting) {
      const [holder] = this.holders;
      if (holder && !(holder.shared && claim.shared)) return;
      this.#waiting.delete(claim);
      this.holders.add(claim);
      admit();
    }
  }
}
