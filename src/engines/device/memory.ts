// What this worker holds. No platform tells, so GPU buffers and wasm memories are noted as they are made.
import type { MemoryUse } from '../engine.js';

/** Notes objects without keeping them alive. */
class Ledger<T extends object> {
  readonly #entries = new Set<WeakRef<T>>();
  readonly #entryOf = new WeakMap<T, WeakRef<T>>();
  readonly #collected = new FinalizationRegistry<WeakRef<T>>((entry) => this.#entries.delete(entry));

  add(item: T): void {
    if (this.#entryOf.has(item)) return;
    const entry = new WeakRef(item);
    this.#entries.add(entry);
    this.#entryOf.set(item, entry);
    this.#collected.register(item, entry);
  }

  remove(item: T): void {
    const entry = this.#entryOf.get(item);
    if (entry) this.#entries.delete(entry);
  }

  sum(sizeOf: (item: T) => number): number {
    return [...this.#entries].flatMap((entry) => entry.deref() ?? []).reduce((sum, item) => sum + sizeOf(item), 0);
  }
}

/** Shows `note` the receiver and the result of each call of a method. */
function observe<T>(owner: T, method: keyof T, note: (self: T, result: unknown) => void): void {
  const original = owner[method] as (...args: unknown[]) => unknown;
  owner[method] = function (this: T, ...args: unknown[]): unknown {
    const result = original.apply(this, args);
    note(this, result);
    return result;
  } as T[keyof T];
}

function meterGpu(): () => number {
  if (!globalThis.GPUDevice) return () => 0;
  const buffers = new Ledger<GPUBuffer>();
  const deviceOf = new WeakMap<GPUBuffer, GPUDevice>();
  const destroyed = new WeakSet<GPUDevice>();
  observe(GPUDevice.prototype, 'createBuffer', (device, buffer) => {
    buffers.add(buffer as GPUBuffer);
    deviceOf.set(buffer as GPUBuffer, device);
  });
  observe(GPUBuffer.prototype, 'destroy', (buffer) => buffers.remove(buffer));
  observe(GPUDevice.prototype, 'destroy', (device) => destroyed.add(device));
  return () => buffers.sum((buffer) => (destroyed.has(deviceOf.get(buffer) as GPUDevice) ? 0 : buffer.size));
}

type Instantiated = WebAssembly.Instance | WebAssembly.WebAssemblyInstantiatedSource;

function meterWasm(): () => number {
  const memories = new Ledger<WebAssembly.Memory>();
  // A module either is given its memory or exports its own.
  WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
    construct(Memory, args): WebAssembly.Memory {
      const memory = Reflect.construct(Memory, args);
      memories.add(memory);
      return memory;
    },
  });
  const noteExports = (made: Instantiated): void => {
    for (const value of Object.values(('instance' in made ? made.instance : made).exports)) {
      if (value instanceof WebAssembly.Memory) memories.add(value);
    }
  };
  for (const method of ['instantiate', 'instantiateStreaming'] as const) {
    observe(WebAssembly, method, (_, made) => (made as Promise<Instantiated>).then(noteExports, () => {}));
  }
  return () => memories.sum(({ buffer }) => buffer.byteLength);
}

/** Gives the function that reads the meters. They miss what was allocated before, and what other workers hold. */
export function meterMemory(): () => MemoryUse {
  const [gpuBytes, wasmBytes] = [meterGpu(), meterWasm()];
  return () => {
    const [gpu, wasm, resident] = [gpuBytes(), wasmBytes(), globalThis.process?.memoryUsage?.rss()];
    return { ...(gpu && { gpu }), ...(wasm && { wasm }), ...(resident && { process: resident }) };
  };
}
