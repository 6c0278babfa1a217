import { type Json, sizeOf } from '../../../common/json.js';
import { type Charge, OVERHEAD } from './quota.js';

/** What an event of the history counts for, beside its text. */
const EVENT_SIZE = 200;

/** What one conversation costs its tab, for as long as anything keeps it in memory. */
export class Account {
  /** For each unfinished call, the largest history that was replaced under it. It may still hold that one. */
  readonly #calls = new Set<{ held: number }>();
  #history = 0;
  #paid = 0;
  #isOpen = true;

  constructor(
    private readonly charge: Charge,
    private readonly sizeOfSecrets: () => number,
  ) {}

  /** Throws past the tab's limit, as do `replace` and `settle`. */
  grow(content: unknown): void {
    this.#history += EVENT_SIZE + sizeOf(content as Json);
    this.settle();
  }

  replace(content: unknown): void {
    for (const call of this.#calls) call.held = Math.max(call.held, this.#history);
    this.#history = 0;
    this.grow(content);
  }

  settle(): void {
    this.#pay(this.#due());
  }

  /** For a call. Gives the function that ends it. */
  hold(): () => void {
    const call = { held: 0 };
    this.#calls.add(call);
    return () => {
      this.#calls.delete(call);
      this.#refund();
    };
  }

  close(): void {
    this.#isOpen = false;
    this.#refund();
  }

  #due(): number {
    if (!this.#isOpen && this.#calls.size === 0) return 0;
    return [...this.#calls].reduce((sum, { held }) => sum + held, OVERHEAD + this.#history + this.sizeOfSecrets());
  }

  #refund(): void {
    this.#pay(Math.min(this.#due(), this.#paid));
  }

  #pay(total: number): void {
    this.charge('memory', total - this.#paid);
    this.#paid = total;
  }
}
