import { expose } from 'comlink';
import * as ort from 'onnxruntime-web/webgpu';
import { describeAdapter } from '../src/engines/device/gpu.js';
import { ggufFault } from '../src/engines/gguf/llama.js';
import { localBackend } from '../src/engines/worker/backend.js';
import { hostApi } from '../src/engines/worker/host.js';
import { runtimesOf } from '../src/engines/worker/runtimes.js';
import { browserLibrary } from '../src/models/opfs.js';

const { deviceMemory } = navigator as { deviceMemory?: number };
/** ONNX Runtime's own rule. Shared memory needs an isolated page. */
const threads = crossOriginIsolated ? Math.min(4, Math.ceil((navigator.hardwareConcurrency || 1) / 2)) : 1;

const backend = localBackend({
  survey: async () => ({
    platform: 'browser',
    adapter: await describeAdapter(),
    nativeFault: 'the native runtime exists only in Node',
    formatFaults: { gguf: ggufFault() },
    // Browsers report at most 8, whatever there is.
    memoryBytes: deviceMemory && deviceMemory < 8 ? deviceMemory * 2 ** 30 : undefined,
  }),
  library: (hub) => browserLibrary({ hub }),
  async ort(device, request) {
    const { onnxGpu, onnxCpu } = runtimesOf(request);
    Object.assign(ort.env.wasm, { wasmPaths: device === 'webgpu' ? onnxGpu : onnxCpu, numThreads: threads });
    return ort;
  },
  threads,
});

expose(hostApi(backend));

// Held for life, so that the page learns of this worker's death.
void navigator.locks.request(self.name, () => new Promise(() => self.postMessage(self.name)));
