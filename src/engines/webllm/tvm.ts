// The part of WebLLM's runtime (TVM's tvmjs) that we call. The build cuts it out of WebLLM, which ships no types for it.

/** Lives in WebAssembly memory until its scope ends or, once detached from that, until it is disposed. */
export interface Handle {
  dispose(): void;
}

export interface Tensor extends Handle {
  readonly shape: number[];
  view(shape: number[]): Tensor;
  copyFrom(data: Tensor | readonly number[]): Tensor;
  copyFromRawBytes(bytes: Uint8Array): Tensor;
  /** Only on the CPU. */
  toArray(): Float32Array;
}

export interface TvmDevice {
  /** Waits for all work and copies that were asked for. */
  sync(): Promise<void>;
}

export type PackedFunction<Result = void> = Handle & ((...values: unknown[]) => Result);

export interface VirtualMachine extends Handle {
  getFunction<Result>(name: string): PackedFunction<Result>;
  getInternalModule(): Handle;
}

/** One running model library. */
export interface Instance {
  initWebGPU(device: GPUDevice): void;
  setDeviceLostAutoDispose(enabled: boolean): void;
  asyncLoadWebGPUPipelines(module: Handle): Promise<void>;
  cpu(): TvmDevice;
  webgpu(): TvmDevice;
  createVirtualMachine(device: TvmDevice): VirtualMachine;
  getGlobalFunc(name: string): PackedFunction;
  withNewScope<T>(action: () => T): T;
  detachFromCurrentScope<T extends Handle>(handle: T): T;
  empty(shape: number[], dtype: string, device: TvmDevice): Tensor;
  /** A bare number would cross as a float. */
  scalar(value: number, dtype: 'int32' | 'int64'): unknown;
  makeShapeTuple(shape: number[]): Handle;
  makeTVMArray(items: Handle[]): Handle;
}

export interface Tvm {
  createPolyfillWASI(): unknown;
  instantiate(library: Uint8Array, imports: unknown): Promise<Instance>;
}

/** Makes a handle that outlives its scope. */
export function lasting<T extends Handle>(instance: Instance, make: () => T): T {
  return instance.withNewScope(() => instance.detachFromCurrentScope(make()));
}
