import type { InferenceSession } from 'onnxruntime-web';
import { throwIfAborted } from '../../common/deadline.js';
import { SeadError } from '../../common/errors.js';
import type { ModelFiles } from '../../models/files.js';
import { cpuCache, gpuCache, type KvCache } from './kv-cache.js';
import type { Network, RunOptions } from './network.js';
import { type Ort, openModel, type Runtime, type Target } from './runtime.js';

/** Lets messages in, a cancellation among them. Timers are too slow for this in a background tab. */
function breathe(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

const OVERFLOW = "The model's numbers overflowed. If it runs in half precision, load it with precision: 'q4'.";
const ROWS = 'num_logits_to_keep';
/** Enough for a reply up to its decision. Each row is a vocabulary of logits to fetch. */
const MAX_ROWS = 32;

export interface DecoderLimits {
  /** The most tokens that it will hold. */
  capacity: number;
  /** The most tokens in one run, which bounds its memory and the wait for a cancellation. */
  batch: number;
}

/**
 * Computes only what a sequence does not share with the last. It runs the session directly: the library's
 * `generate` can neither go back in its cache nor keep it in place, and one failed run makes all its later ones fail.
 */
export class Decoder implements Network {
  #cached: number[] = [];

  private constructor(
    private readonly ort: Ort,
    private readonly session: InferenceSession,
    private readonly cache: KvCache,
    private readonly batch: number,
  ) {}

  static async open(runtime: Runtime, files: ModelFiles, target: Target, limits: DecoderLimits): Promise<Decoder> {
    const { ort } = runtime;
    const session = (await openModel(runtime, files, target)).sessions.model as InferenceSession;
    const shape = {
      ...files.manifest.architecture,
      type: target.precision === 'q4f16' ? 'float16' : 'float32',
    } as const;
    const cache =
      target.device === 'webgpu'
        ? gpuCache(ort, await ort.env.webgpu.device, shape, limits.capacity)
        : cpuCache(ort, shape);
    return new Decoder(ort, session, cache, limits.batch);
  }

  get maxRows(): number {
    return this.session.inputNames.includes(ROWS) ? MAX_ROWS : 1;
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
    const { Tensor } = this.ort;
    const batch = background ? this.batch / 2 : this.batch;
    this.#cached.length = Math.min(this.reusable(tokens), tokens.length - rows);
    for (;;) {
      await breathe();
      throwIfAborted(signal);
      const kept = this.#cached.length;
      const isLast = tokens.length - kept < batch + rows;
      const fresh = tokens.slice(kept, isLast ? undefined : kept + batch);
      const total = kept + fresh.length;
      const inputs = {
        input_ids: new Tensor('int64', BigInt64Array.from(fresh, BigInt), [1, fresh.length]),
        attention_mask: new Tensor('int64', new BigInt64Array(total).fill(1n), [1, total]),
        ...(this.maxRows > 1 && { [ROWS]: new Tensor('int64', [isLast ? rows : 1], []) }),
      };
      const logits = await this.cache.run(this.session, inputs, kept);
      // The graph's sign of an overflow anywhere in this run, whose keys and values are then wrong too.
      if (Number.isNaN(logits[0])) throw new SeadError('engine_failed', OVERFLOW);
      this.#cached.push(...fresh);
      if (isLast) return logits;
    }
  }

  async close(): Promise<void> {
    await this.session.release();
    this.cache.dispose();
  }
}
