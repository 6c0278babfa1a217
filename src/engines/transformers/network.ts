export interface RunOptions {
  signal?: AbortSignal;
  /** For how many of the last positions logits are wanted. The default is 1. */
  rows?: number;
  /** Smaller runs, which are slower in all and quicker to abort. */
  background?: boolean;
}

/** A model's forward pass, and the tokens in its cache. */
export interface Network {
  /** The most `rows` that it can give. With 1, nothing is drafted. */
  readonly maxRows: number;
  /** How many of `tokens` need no computing. The last always does, for its logits. */
  reusable(tokens: readonly number[]): number;
  /** The logits of the token after each of the last `rows` tokens, end to end. An abort keeps what was computed. */
  logitsAfter(tokens: readonly number[], options?: RunOptions): Promise<Float32Array>;
  close(): Promise<void>;
}
