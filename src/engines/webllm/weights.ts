import type { ModelFiles } from '../../models/files.js';
import type { ManifestOf } from '../../models/manifest.js';
import type { ModelLibrary } from '../../models/mlc/model-library.js';
import { LIBRARY, parseTensorCache, type ShardRecord, TENSOR_CACHE } from '../../models/mlc/tensor-cache.js';
import { invalidModel } from '../../models/text.js';
import { type Handle, type Instance, lasting, type Tensor } from './tvm.js';

type MlcFiles = ModelFiles<ManifestOf<'mlc'>>;

/** Throws unless the shards hold every tensor that `library` takes. */
export async function shardsFor(library: ModelLibrary, files: MlcFiles): Promise<ShardRecord[]> {
  const shards = parseTensorCache(await files.read(TENSOR_CACHE));
  const stored = shards.flatMap(({ records }) => records);
  for (const { name, dtype, shape } of library.tensors) {
    if (stored.some((one) => one.name === name && one.dtype === dtype && one.shape.join() === shape.join())) continue;
    throw invalidModel(
      `${LIBRARY} of ${files.manifest.name} takes ${name} as ${dtype} [${shape}], which its weights lack.`,
    );
  }
  return shards;
}

/** Copies each shard from our store straight to the GPU. Gives the list of parameters that `library` takes. */
export async function uploadWeights(
  instance: Instance,
  library: ModelLibrary,
  shards: ShardRecord[],
  files: MlcFiles,
): Promise<Handle> {
  const gpu = instance.webgpu();
  const uploaded = new Map<string, Tensor>();
  for (const { dataPath, records } of shards) {
    const bytes = await files.read(dataPath);
    for (const { name, shape, dtype, byteOffset, nbytes } of records) {
      const tensor = lasting(instance, () => instance.empty(shape, dtype, gpu));
      uploaded.set(name, tensor.copyFromRawBytes(bytes.subarray(byteOffset, byteOffset + nbytes)));
    }
    // Or the browser would queue a copy of every shard.
    await gpu.sync();
  }
  return lasting(instance, () =>
    instance.makeTVMArray(library.tensors.map(({ name }) => uploaded.get(name) as Tensor)),
  );
}
