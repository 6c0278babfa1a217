import { expose } from 'comlink';
import * as ort from 'onnxruntime-web/webgpu';
import { describeAdapter } from '../src/engines/device/gpu.js';
import { transformersBackend } from '../src/engines/transformers/backend.js';
import { hostApi } from '../src/engines/worker/host.js';
import { browserLibrary } from '../src/models/opfs.js';

const { deviceMemory } = navigator as { deviceMemory?: number };

const backend = transformersBackend({
  survey: async () => ({
    platform: 'browser',
    adapter: await describeAdapter(),
    nativeFault: 'the native runtime exists only in Node',
    // Browsers report at most 8, whatever there is.
    memoryBytes: deviceMemory && deviceMemory < 8 ? deviceMemory * 2 ** 30 : undefined,
  }),
  library: (hub) => browserLibrary({ hub }),
  async ort(_, { runtime }) {
    ort.env.wasm.wasmPaths = runtime;
    return ort;
  },
});

expose(hostApi(backend));

// Held for life, so that the page learns of this worker's death.
void navigator.locks.request(self.name, () => new Promise(() => self.postMessage(self.name)));
