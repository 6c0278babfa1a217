// What differs between formats. Each also has a schema in manifest.ts, and an engine in engines/worker/backend.ts.
import type { Precision } from '../engines/engine.js';
import { sum } from './bytes.js';
import { type Format, type Manifest, type ManifestOf, shardPath, type TensorEntry } from './manifest.js';
import { LIBRARY, TENSOR_CACHE } from './mlc/tensor-cache.js';
import { invalidModel } from './text.js';

export interface Weights {
  /** Their size once converted. */
  weightBytes: number;
  largestTensorBytes: number;
  quantized: boolean;
  /** Those that it can run at. */
  precisions: Precision[];
}

/** What the planner has to know of a format's engine. */
export interface Needs {
  /** What decides whether the cache has half precision, which on a GPU needs `shader-f16`. */
  halfCache: 'always' | 'with activations' | 'as converted';
  /** How many times the cache is in memory on WebAssembly. Zero if the engine does not run there. */
  wasmCaches: number;
}

interface Traits<M extends Manifest> {
  /** The files that the engine reads. */
  paths(manifest: M, what: string): string[];
  weights(manifest: M): Weights;
  needs: Needs;
}

export function onnxWeights(tensors: readonly TensorEntry[]): Weights {
  const sizes = tensors.map(({ size }) => size);
  const quantized = tensors.some(({ type }) => type === 'uint8');
  return {
    weightBytes: sum(sizes),
    largestTensorBytes: sizes.reduce((largest, size) => Math.max(largest, size), 0),
    quantized,
    precisions: quantized ? ['q4', 'q4f16'] : ['f32'],
  };
}

export const FORMATS: { [F in Format]: Traits<ManifestOf<F>> } = {
  onnx: {
    paths({ graphs, shards }, what) {
      if (Object.keys(graphs).length === 0) throw invalidModel(`${what} names no graph.`);
      return [...Object.values(graphs), ...shards.map(shardPath)];
    },
    weights: ({ tensors }) => onnxWeights(tensors),
    needs: { halfCache: 'with activations', wasmCaches: 2 },
  },
  gguf: {
    paths: ({ splits }) => splits.flat(),
    weights: ({ splits, files, largestTensorBytes, quantization }) => ({
      weightBytes: sum(splits.flat().map((path) => files[path]?.size ?? 0)),
      largestTensorBytes,
      quantized: quantization.includes('Q'),
      precisions: [quantization],
    }),
    needs: { halfCache: 'always', wasmCaches: 1 },
  },
  mlc: {
    paths: () => [LIBRARY, TENSOR_CACHE],
    weights: ({ weightBytes, largestTensorBytes, precision }) => ({
      weightBytes,
      largestTensorBytes,
      quantized: true,
      precisions: [precision],
    }),
    needs: { halfCache: 'as converted', wasmCaches: 0 },
  },
};

export const formatOf = ({ format = 'onnx' }: { format?: Format }): Format => format;

export const traitsOf = (manifest: Manifest): Traits<Manifest> => FORMATS[formatOf(manifest)];

export const weightsOf = (manifest: Manifest): Weights => traitsOf(manifest).weights(manifest);
