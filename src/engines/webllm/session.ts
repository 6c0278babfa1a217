// A model library with its weights and cache on the GPU. WebLLM's chat API would start afresh for each conversation,
// so its runtime is called directly, as that API does inside.
import { messageOf } from '../../common/errors.js';
import type { ModelFiles } from '../../models/files.js';
import type { ManifestOf } from '../../models/manifest.js';
import type { ModelLibrary } from '../../models/mlc/model-library.js';
import { LIBRARY } from '../../models/mlc/tensor-cache.js';
import { invalidModel } from '../../models/text.js';
import { mendKernels } from './merge-race.js';
import { type Handle, type Instance, lasting, type Tensor, type Tvm, type VirtualMachine } from './tvm.js';
import { shardsFor, uploadWeights } from './weights.js';

const SEQUENCE = 0;
/** The cache's kernels are compiled for this many tokens to a page. */
const PAGE_TOKENS = 16;

/** Logits, and the cache. */
type Outputs = { get(index: 0): Tensor };

export class Session {
  /** Tokens in the cache. */
  #length = 0;

  private constructor(
    readonly limits: Pick<ModelLibrary, 'maxBatch' | 'maxRows'>,
    private readonly gpu: GPUDevice,
    private readonly instance: Instance,
    private readonly machine: VirtualMachine,
    private readonly weights: Handle,
    private readonly cache: Handle,
  ) {}

  static async open(
    tvm: Tvm,
    gpu: GPUDevice,
    library: ModelLibrary,
    files: ModelFiles<ManifestOf<'mlc'>>,
    capacity: number,
  ): Promise<Session> {
    const shards = await shardsFor(library, files);
    const instance = await tvm.instantiate(library.bytes, tvm.createPolyfillWASI()).catch((cause) => {
      throw invalidModel(`${LIBRARY} was not built for this version of WebLLM: ${messageOf(cause)}`);
    });
    instance.setDeviceLostAutoDispose(false);
    mendKernels(gpu);
    instance.initWebGPU(gpu);
    const machine = lasting(instance, () => instance.createVirtualMachine(instance.webgpu()));
    const weights = await uploadWeights(instance, library, shards, files);
    await instance.asyncLoadWebGPUPipelines(machine.getInternalModule());
    const { maxBatch, maxRows } = library;
    // One sequence, and no sliding window.
    const sizes = [1, capacity, maxBatch, PAGE_TOKENS, 0];
    const cache = lasting(instance, () =>
      machine.getFunction<Handle>('create_tir_paged_kv_cache')(...sizes.map((size) => instance.makeShapeTuple([size]))),
    );
    const session = new Session({ maxBatch, maxRows }, gpu, instance, machine, weights, cache);
    instance.withNewScope(() => session.#tellCache('add_sequence', instance.scalar(SEQUENCE, 'int64')));
    await instance.webgpu().sync();
    return session;
  }

  /** Puts `fresh` after the first `kept` tokens of the cache, and gives the logits of its last `rows` positions. */
  async run(kept: number, fresh: readonly number[], rows: number): Promise<Float32Array> {
    try {
      const logits = lasting(this.instance, () => this.#submit(kept, fresh, rows));
      await this.instance.webgpu().sync();
      const values = logits.toArray();
      logits.dispose();
      return values;
    } catch (error) {
      // The library cannot recover from a failure. With its GPU lost, the next call loads the model again.
      this.gpu.destroy();
      throw error;
    }
  }

  close(): void {
    this.gpu.destroy();
  }

  /** Gives the tensor on the CPU in which the logits will arrive. */
  #submit(kept: number, fresh: readonly number[], rows: number): Tensor {
    const { instance } = this;
    this.#tellCache('popn', instance.scalar(SEQUENCE, 'int64'), instance.scalar(this.#length - kept, 'int32'));
    this.#tellCache('begin_forward', instance.makeShapeTuple([SEQUENCE]), instance.makeShapeTuple([fresh.length]));
    const logits = this.#forward(fresh, rows).get(0);
    this.#tellCache('end_forward');
    this.#length = kept + fresh.length;
    return instance.empty(logits.shape, 'float32', instance.cpu()).copyFrom(logits);
  }

  #forward(tokens: readonly number[], rows: number): Outputs {
    const { instance, machine, cache, weights } = this;
    const onGpu = (values: readonly number[]): Tensor =>
      instance.empty([values.length], 'int32', instance.webgpu()).copyFrom(values);
    const embedded = machine.getFunction<Tensor>('embed')(onGpu(tokens), weights);
    const input = embedded.view([1, ...embedded.shape]);
    if (tokens.length === 1) return machine.getFunction<Outputs>('decode')(input, cache, weights);
    if (rows === 1) return machine.getFunction<Outputs>('prefill')(input, cache, weights);
    const positions = Array.from({ length: rows }, (_, row) => tokens.length - rows + row);
    return machine.getFunction<Outputs>('batch_prefill')(input, onGpu(positions), cache, weights);
  }

  #tellCache(command: string, ...values: unknown[]): void {
    this.instance.getGlobalFunc(`vm.builtin.kv_state_${command}`)(this.cache, ...values);
  }
}
