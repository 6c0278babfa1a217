import type { GraphBuilder } from './graph-builder.js';

/** Half of what half precision holds, which leaves room for the partial sums behind a value. */
const LIMIT = 2 ** 15;

/**
 * Keeps a half-precision graph from overflowing unnoticed. A GPU may answer an overflow with the largest finite
 * number, which no check of the logits would see, so the graph measures its own values. Adds nothing to a 32-bit graph.
 */
export class HalfRange {
  readonly #g: GraphBuilder;
  readonly #peaks: string[] = [];
  #watched: string[] = [];
  readonly #active: boolean;

  constructor(g: GraphBuilder) {
    this.#g = g;
    this.#active = g.float === 'float16';
  }

  /** From the activations' type to 32 bits, times `factor`. */
  widen(value: string, factor = 1): string {
    if (!this.#active) return value;
    const wide = this.#g.cast(value, 'float32');
    return factor === 1 ? wide : this.#g.op('Mul', [wide, this.#g.scalar(factor, 'float32')]);
  }

  narrow(value: string): string {
    return this.#active ? this.watch(this.#g.cast(value, 'float16')) : value;
  }

  /** The inverse of `widen`'s `factor`. */
  shrink(value: string, factor: number): string {
    return this.#active ? this.#g.op('Mul', [value, this.#g.scalar(1 / factor)]) : value;
  }

  /** Has the next `measure` look at `value`, which is [1, positions, any]. */
  watch(value: string): string {
    this.#watched.push(value);
    return value;
  }

  /** Notes the peak of all that is watched in one go, since each node costs a GPU a dispatch. Positions must match. */
  measure(): void {
    const g = this.#g;
    if (this.#active) {
      const sizes = g.op('Abs', [g.op('Concat', this.#watched, { axis: 2 })]);
      this.#peaks.push(g.op('ReduceMax', [sizes, g.integers([2])]));
    }
    this.#watched = [];
  }

  /** Gives `logits`, or NaN for each of them if anything in this run reached the limit. */
  vouchFor(logits: string): string {
    if (!this.#active) return logits;
    const g = this.#g;
    this.measure();
    const peak = g.op('ReduceMax', [g.op('Concat', this.#peaks, { axis: 1 })]);
    return g.op('Where', [g.op('Less', [peak, g.scalar(LIMIT)]), logits, g.scalar(Number.NaN, 'float32')]);
  }
}
