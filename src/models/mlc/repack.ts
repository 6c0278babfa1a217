// Turns our ONNX weights into MLC's. Those of 4 bits lose nothing: ours are (code − 8) × scale and MLC's kernels compute
// (q − 7) × scale, so q = 15 − code with the scale negated is the same weight. Both put the first code lowest.
import { bytesOf, sum } from '../bytes.js';
import { fromHalf, MAX_HALF, toHalf } from '../convert/half.js';
import { BLOCK, quantize } from '../convert/quantize.js';
import { elementsOf } from '../convert/safetensors.js';
import type { ModelFiles } from '../files.js';
import type { TensorEntry } from '../manifest.js';
import { invalidModel } from '../text.js';
import type { MlcTensor } from './layout.js';

/** A layer's weights lie in no more shards than this. */
const SHARDS_KEPT = 3;

interface Part {
  /** The bytes in the ONNX shards for each element of the MLC tensor. */
  sourceBytes: number;
  /** Writes `source` at the start of `target`. */
  write(source: DataView, target: DataView, tensor: MlcTensor): void;
}

function putFloat(target: DataView, index: number, value: number, { name, dtype }: MlcTensor): void {
  if (dtype === 'float32') target.setFloat32(index * 4, value, true);
  else if (Math.abs(value) <= MAX_HALF) target.setUint16(index * 2, toHalf(value), true);
  else throw invalidModel(`${name} holds a weight too large for half precision. Use a q4f32_1 library.`);
}

const PARTS: Record<MlcTensor['part'], Part> = {
  codes: {
    sourceBytes: 4,
    write(source, target) {
      for (let at = 0; at < source.byteLength; at += 4) target.setInt32(at, ~source.getInt32(at, true), true);
    },
  },
  scales: {
    sourceBytes: 2,
    write(source, target, tensor) {
      for (let index = 0; index < source.byteLength / 2; index++) {
        putFloat(target, index, -fromHalf(source.getUint16(index * 2, true)), tensor);
      }
    },
  },
  weight: {
    sourceBytes: 4,
    write(source, target, tensor) {
      for (let index = 0; index < source.byteLength / 4; index++) {
        putFloat(target, index, source.getFloat32(index * 4, true), tensor);
      }
    },
  },
};

export function roundAgain(
  coarse: DataView,
  fine: DataView,
  fineScales: DataView,
): { codes: Uint8Array; scales: Uint16Array } {
  const [codes, scales] = [new Uint8Array(coarse.byteLength), new Uint16Array(fineScales.byteLength / 2)];
  const values = new Float32Array(BLOCK);
  for (let block = 0; block < scales.length; block++) {
    const [first, step] = [(block * BLOCK) / 2, fromHalf(fineScales.getUint16(block * 2, true))];
    for (let pair = 0; pair < BLOCK / 2; pair++) {
      const [high, low] = [coarse.getUint8(first + pair), fine.getUint8(first + pair)];
      values[2 * pair] = ((((high & 15) << 4) | (low & 15)) - 0x88) * step;
      values[2 * pair + 1] = (((high & 0xf0) | (low >> 4)) - 0x88) * step;
    }
    quantize(values, codes.subarray(first), scales.subarray(block));
  }
  return { codes, scales };
}

export class Repacker {
  readonly #onnx: ModelFiles;
  readonly #recent = new Map<number, Uint8Array>();

  constructor(onnx: ModelFiles) {
    this.#onnx = onnx;
  }

  /** Writes `tensor` into `shard`, from `offset` on. */
  async write(tensor: MlcTensor, shard: Uint8Array, offset: number): Promise<void> {
    const { sourceBytes, write } = PARTS[tensor.part];
    const { name, tensors } = this.#onnx.manifest;
    // A matrix that outgrew an ONNX shard is in several pieces, in the order of its rows.
    const pieces = tensor.weights.flatMap((weight) =>
      tensors.filter(({ name }) => name.startsWith(`${weight}.`) && name.endsWith(`.${tensor.part}`)),
    );
    const total = elementsOf(tensor.shape) * sourceBytes;
    if (sum(pieces.map(({ size }) => size)) !== total) {
      throw invalidModel(`The weights of ${name} do not have the size that its config gives ${tensor.name}.`);
    }
    let done = 0;
    for (const piece of pieces) {
      const target = new DataView(shard.buffer, shard.byteOffset + offset + done * (tensor.nbytes / total));
      write(await this.#inFourBits(piece), target, tensor);
      done += piece.size;
    }
  }

  /** MLC has no more bits for the head. Its coarse plane alone is a poorer fit than a fresh rounding of both. */
  async #inFourBits(piece: TensorEntry): Promise<DataView> {
    const stem = piece.name.replace(/\w+$/, '');
    const planes = ['codes', 'fine_codes', 'fine_scales'].flatMap((part) =>
      this.#onnx.manifest.tensors.filter(({ name }) => name === stem + part),
    );
    if (planes.length < 3) return this.#read(piece);
    const views: DataView[] = [];
    for (const plane of planes) views.push(await this.#read(plane));
    const { codes, scales } = roundAgain(...(views as [DataView, DataView, DataView]));
    return new DataView((piece === planes[0] ? codes : bytesOf(scales)).buffer);
  }

  async #read({ shard, offset, size }: TensorEntry): Promise<DataView> {
    const bytes = this.#recent.get(shard) ?? (await this.#onnx.read(this.#onnx.manifest.shards[shard] ?? ''));
    this.#recent.delete(shard);
    this.#recent.set(shard, bytes);
    for (const old of [...this.#recent.keys()].slice(0, -SHARDS_KEPT)) this.#recent.delete(old);
    return new DataView(bytes.buffer, bytes.byteOffset + offset, size);
  }
}
