import { createSHA256, type IHasher } from 'hash-wasm';
import { throwIfAborted } from '../../common/deadline.js';
import { bytesOf } from '../bytes.js';
import { FileReader, type Source } from '../source.js';
import { invalidModel } from '../text.js';
import type { Part, ShardPlan } from './plan.js';
import { BLOCK, quantize } from './quantize.js';
import { DTYPE_BYTES, toFloats } from './safetensors.js';

/** Weights converted between two chances to abort. A multiple of BLOCK. */
const STRIDE = 2 ** 20;

export interface MadeShard {
  bytes: Uint8Array;
  /** The state of the source file's hash at the shard's end, where the source has a hash to meet. */
  hashState?: number[];
  /** False if the shard ends its file, and the file did not have the promised hash. */
  authentic: boolean;
}

/** Turns stretches of the source into shards, on one open stream for as long as they follow each other. */
export class ShardMaker {
  readonly #source: Source;
  readonly #signal: AbortSignal | undefined;
  readonly #raw = new Uint8Array(STRIDE * 4);
  readonly #floats = new Float32Array(STRIDE);
  #reader: FileReader | undefined;
  #hasher: IHasher | undefined;

  constructor(source: Source, signal?: AbortSignal) {
    this.#source = source;
    this.#signal = signal;
  }

  /** `hashState` is that of the shard before. `onRead` is told each number of source bytes. */
  async make(shard: ShardPlan, hashState: number[] | undefined, onRead: (bytes: number) => void): Promise<MadeShard> {
    const { file, start, end } = shard;
    const reader = await this.#readerAt(shard);
    const hasher = file.sha256 ? await this.#hasherAt(start > 0 ? hashState : undefined) : undefined;
    const read = async (length: number): Promise<Uint8Array> => {
      throwIfAborted(this.#signal);
      const raw = await reader.fill(this.#raw.subarray(0, length));
      hasher?.update(raw);
      onRead(length);
      return raw;
    };
    const skipTo = async (position: number): Promise<void> => {
      while (reader.position < position) await read(Math.min(this.#raw.length, position - reader.position));
    };

    const bytes = new Uint8Array(shard.size);
    for (const part of shard.parts) {
      await skipTo(part.start);
      const count = part.rows * part.columns;
      for (let done = 0; done < count; done += STRIDE) {
        const raw = await read(Math.min(STRIDE, count - done) * DTYPE_BYTES[part.dtype]);
        store(toFloats(raw, part.dtype, this.#floats), part, done, bytes);
      }
    }
    await skipTo(end);
    if (hasher && end < file.size) return { bytes, hashState: [...hasher.save()], authentic: true };
    return { bytes, authentic: hasher?.digest() === file.sha256 };
  }

  async close(): Promise<void> {
    await this.#reader?.close();
  }

  async #readerAt({ file, start }: ShardPlan): Promise<FileReader> {
    if (this.#reader?.path === file.path && this.#reader.position === start) return this.#reader;
    await this.close();
    this.#reader = new FileReader(this.#source, file.path, { start, size: file.size, signal: this.#signal });
    return this.#reader;
  }

  async #hasherAt(state: number[] | undefined): Promise<IHasher> {
    this.#hasher ??= await createSHA256();
    return state ? this.#hasher.load(Uint8Array.from(state)) : this.#hasher.init();
  }
}

/** Puts `floats` into `shard`, after the `done` weights of `part` that are there already. */
function store(floats: Float32Array, { weight, values, scales }: Part, done: number, shard: Uint8Array): void {
  let usable: boolean;
  if (scales) {
    const halves = new Uint16Array(shard.buffer, scales.offset + (done / BLOCK) * 2);
    usable = quantize(floats, shard.subarray(values.offset + done / 2), halves);
  } else {
    shard.set(bytesOf(floats), values.offset + done * 4);
    usable = floats.every(Number.isFinite);
  }
  if (!usable) throw invalidModel(`${weight} holds a weight that is not a number, or is far too large.`);
}
