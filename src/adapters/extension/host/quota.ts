import { SeadError } from '../../../common/errors.js';

/** What one tab may hold of the host at a time, over all its frames and connections. */
const LIMITS = {
  calls: { most: 50, words: '50 unfinished calls' },
  memory: { most: 64 * 2 ** 20, words: '64 MiB of history' },
};

/** What a connection or an empty conversation counts for. */
export const OVERHEAD = 64 * 2 ** 10;

/** Gives the function that pays the amount back. Throws past the limit. A negative amount is a refund. */
export type Charge = (kind: keyof typeof LIMITS, amount: number) => () => void;

export class Quotas {
  readonly #used = new Map<string, number>();

  /** The extension's own contexts, which have no tab, have only the gate's limits. */
  of(tab: number | undefined): Charge {
    return (kind, amount) => {
      if (tab === undefined) return () => {};
      const [key, { most, words }] = [`${kind} ${tab}`, LIMITS[kind]];
      if ((this.#used.get(key) ?? 0) + amount > most) {
        throw new SeadError('queue_full', `This tab has reached its limit of ${words}.`);
      }
      this.#add(key, amount);
      return () => this.#add(key, -amount);
    };
  }

  #add(key: string, amount: number): void {
    const used = (this.#used.get(key) ?? 0) + amount;
    if (used > 0) this.#used.set(key, used);
    else this.#used.delete(key);
  }
}
