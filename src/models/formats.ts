// What differs between the formats of a model's folder. Their engines are in engines/worker/backend.ts.
import type { Precision } from '../engines/engine.js';
import { sum } from './bytes.js';
import type { Format, Manifest, ManifestOf, TensorEntry } from './manifest.js';

export interface Weights {
  /** Their size once converted. */
  weightBytes: number;
  largestTensorBytes: number;
  quantized: boolean;
  /** Those that it can run at. */
  precisions: Precision[];
}

interface Traits<M extends Manifest> {
  weights(manifest: M): Weights;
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
  onnx: { weights: ({ tensors }) => onnxWeights(tensors) },
};

export const formatOf = ({ format = 'onnx' }: Pick<Manifest, 'format'>): Format => format;

export const weightsOf = (manifest: Manifest): Weights =>
  (FORMATS[formatOf(manifest)] as Traits<Manifest>).weights(manifest);
