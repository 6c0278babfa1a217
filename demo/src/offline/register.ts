import type { Judge } from '../gate/judge.js';

/** Starts the service worker. Where there can be none, the demo still works online. */
export function keepOffline(): void {
  navigator.serviceWorker
    ?.register('./service-worker.js')
    .catch((error) => console.warn('The demo will not work offline.', error));
}

/** For when a model has loaded: the service worker misses a runtime that was fetched before it took over the page. */
export function keepRuntime({ engine, device }: { engine: string; device: string }): void {
  const runtime = engine === 'transformers' ? `onnx-${device === 'webgpu' ? 'gpu' : 'cpu'}` : engine;
  navigator.serviceWorker?.ready.then(({ active }) => active?.postMessage(runtime));
}

export function keepRuntimeOf({ state }: Judge): void {
  state.subscribe(() => {
    if (state.value.stage === 'ready' && state.value.info.device !== 'remote') keepRuntime(state.value.info);
  });
}
