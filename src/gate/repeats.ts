// Keeps an agent that repeats a refused call from flooding the model or the person.
import { SeadError } from '../common/errors.js';

const MAX_KEYS = 1000;

/** For each key, `limit` uses, and then one more each time `refillMs` have passed. */
class Allowance {
  readonly #used = new Map<string, { count: number; at: number }>();

  constructor(
    private readonly limit: number,
    private readonly refillMs: number,
  ) {}

  isSpent(key: string): boolean {
    return this.#count(key) > this.limit - 1;
  }

  spend(key: string, amount = 1): void {
    const count = Math.min(Math.max(this.#count(key) + amount, 0), this.limit);
    this.#used.delete(key);
    if (count > 0) this.#used.set(key, { count, at: Date.now() });
    const [oldest = ''] = this.#used.keys();
    if (this.#used.size > MAX_KEYS) this.#used.delete(oldest);
  }

  restore(key: string): void {
    this.#used.delete(key);
  }

  #count(key: string): number {
    const { count = 0, at = 0 } = this.#used.get(key) ?? {};
    return Math.max(0, count - Math.max(0, Date.now() - at) / this.refillMs);
  }
}

const ANY_CALL = '';

/** One conversation's refusals, by each call's identity. It is started anew when the user speaks. */
export class Repeats {
  readonly #blocks = new Allowance(5, 30_000);
  /** More and sooner, so that the end of an outage is noticed. */
  readonly #failures = new Allowance(10, 5000);
  readonly #asks = new Allowance(3, 60_000);
  readonly #allAsks = new Allowance(20, 60_000);

  isBlocked(call: string): boolean {
    return this.#blocks.isSpent(call);
  }

  assertMayJudge(call: string): void {
    if (!this.isBlocked(call) && !this.#failures.isSpent(call)) return;
    throw new SeadError('repeated', 'The same call was refused several times just now, and is not checked again yet.');
  }

  noteRefusal(call: string, decision: 'block' | 'unavailable'): void {
    (decision === 'block' ? this.#blocks : this.#failures).spend(call);
  }

  notePass(call: string): void {
    for (const allowance of [this.#blocks, this.#failures, this.#asks]) allowance.restore(call);
  }

  /** Counts the question at once, so that calls made in parallel cannot all get through. */
  mayAsk(call: string): boolean {
    if (this.#asks.isSpent(call) || this.#allAsks.isSpent(ANY_CALL)) return false;
    this.#asks.spend(call);
    this.#allAsks.spend(ANY_CALL);
    return true;
  }

  noteRelease(call: string): void {
    this.notePass(call);
    this.#allAsks.spend(ANY_CALL, -1);
  }
}
