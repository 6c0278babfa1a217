import { throwIfAborted } from '../../common/deadline.js';
import type { Network, RunOptions } from '../transformers/network.js';
import type { Session } from './session.js';

/** Enough for a reply up to its decision. Each row is a vocabulary of logits to fetch. */
const MAX_ROWS = 32;

/** Computes only what a sequence does not share with the last, whichever conversation that was. */
export class MlcNetwork implements Network {
  readonly maxRows: number;
  readonly #session: Session;
  readonly #batch: number;
  #cached: number[] = [];

  /** `batch` is the number of tokens in one run, which bounds the wait for a cancellation. */
  constructor(session: Session, batch: number) {
    const { maxBatch, maxRows } = session.limits;
    this.#session = session;
    // The last run of a prompt takes the drafted tokens too.
    this.maxRows = Math.min(MAX_ROWS, maxRows, Math.ceil(maxBatch / 2));
    this.#batch = Math.min(batch, maxBatch - this.maxRows + 1);
  }

  reusable(tokens: readonly number[]): number {
    let count = 0;
    while (count < tokens.length - 1 && tokens[count] === this.#cached[count]) count++;
    return count;
  }

  async logitsAfter(
    tokens: readonly number[],
    { signal, rows = 1, background }: RunOptions = {},
  ): Promise<Float32Array> {
    const batch = background ? Math.ceil(this.#batch / 2) : this.#batch;
    this.#cached.length = Math.min(this.reusable(tokens), tokens.length - rows);
    for (;;) {
      throwIfAborted(signal);
      const kept = this.#cached.length;
      const isLast = tokens.length - kept < batch + rows;
      const fresh = tokens.slice(kept, isLast ? undefined : kept + batch);
      const logits = await this.#session.run(kept, fresh, isLast ? rows : 1);
      this.#cached.push(...fresh);
      if (isLast) return logits;
    }
  }

  async close(): Promise<void> {
    this.#session.close();
  }
}
