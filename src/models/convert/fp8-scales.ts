// An FP8 matrix can be read only with its scales, which may come after it or in another file. They are small,
// so they are fetched ahead.
import { bytesOf, concat, digest, sum } from '../bytes.js';
import { FileReader, MAX_METADATA_BYTES, type Source } from '../source.js';
import { invalidModel } from '../text.js';
import type { WeightFile } from './checkpoint.js';
import { blockOf, type Fp8Scales } from './fp8.js';
import type { BlockShape } from './quantization-config.js';
import { elementsOf, type SourceTensor, toFloats } from './safetensors.js';

/** Both multiply the weights, whatever the first one's name says. */
const WEIGHT_SCALE = /\.weight_scale(_inv)?$/;
/** Activations and the cache stay in floats here, so their scales have no use. */
const OTHER_SCALE = /\.(input|output|activation|q|k|v|kv)_scale$/;
/** Reading through a gap of this size is quicker than a new request. */
const MAX_GAP_BYTES = 2 ** 20;

const isScale = ({ name }: SourceTensor): boolean => WEIGHT_SCALE.test(name) || OTHER_SCALE.test(name);

/** Each FP8 matrix, with the tensor that holds its scales. Either without the other would be silently wrong. */
function pairUp(tensors: readonly SourceTensor[]): Map<SourceTensor, SourceTensor> {
  const matrices = new Map(tensors.filter(({ dtype }) => dtype === 'F8_E4M3').map((tensor) => [tensor.name, tensor]));
  const pairs = new Map<SourceTensor, SourceTensor>();
  for (const scales of tensors.filter(({ name }) => WEIGHT_SCALE.test(name))) {
    const matrix = matrices.get(scales.name.replace(WEIGHT_SCALE, '.weight'));
    if (matrix?.shape.length !== 2) throw invalidModel(`The weights hold ${scales.name}, but no FP8 matrix for it.`);
    matrices.delete(matrix.name);
    pairs.set(scales, matrix);
  }
  const [unscaled] = matrices.keys();
  if (unscaled) throw invalidModel(`${unscaled} is FP8, but the weights hold no scales for it.`);
  if (sum(Array.from(pairs.keys(), ({ start, end }) => end - start)) > MAX_METADATA_BYTES) {
    throw invalidModel('The scales of the FP8 weights are over 64 MiB.');
  }
  return pairs;
}

async function* fetchTensors(
  source: Source,
  { path, size }: WeightFile,
  tensors: readonly SourceTensor[],
  signal?: AbortSignal,
): AsyncGenerator<[SourceTensor, Uint8Array]> {
  let reader: FileReader | undefined;
  try {
    for (const tensor of tensors) {
      const { start, end } = tensor;
      if (!reader || start - reader.position > MAX_GAP_BYTES) {
        await reader?.close();
        reader = new FileReader(source, path, { start, size, signal });
      }
      await reader.fill(new Uint8Array(start - reader.position));
      yield [tensor, await reader.fill(new Uint8Array(end - start))];
    }
  } finally {
    await reader?.close();
  }
}

/** Gives each FP8 matrix its scales, and takes the scales' own tensors out of the lists. */
export async function attachScales(
  source: Source,
  files: readonly WeightFile[],
  blocks: readonly BlockShape[],
  signal?: AbortSignal,
): Promise<WeightFile[]> {
  const pairs = pairUp(files.flatMap(({ tensors }) => tensors));
  const scalesOf = new Map<SourceTensor, Fp8Scales>();
  const read: WeightFile[] = [];
  for (const file of files) {
    const readAhead: Required<WeightFile>['readAhead'] = [];
    const wanted = file.tensors.filter((tensor) => pairs.has(tensor));
    for await (const [scales, bytes] of fetchTensors(source, file, wanted, signal)) {
      const matrix = pairs.get(scales) as SourceTensor;
      const values = toFloats(bytes, scales.dtype, new Float32Array(elementsOf(scales.shape)));
      scalesOf.set(matrix, { values, block: blockOf(matrix, scales, blocks) });
      readAhead.push({ start: scales.start, bytes });
    }
    read.push({ ...file, readAhead });
  }
  // Scales that arrived damaged then make another version, whose shards no later attempt takes up.
  const allScales = await digest(concat(Array.from(scalesOf.values(), ({ values }) => bytesOf(values))));
  return read.map((file) => ({
    ...file,
    stamp: `${file.stamp} ${allScales}`,
    tensors: file.tensors.flatMap((tensor) => (isScale(tensor) ? [] : { ...tensor, fp8: scalesOf.get(tensor) })),
  }));
}
