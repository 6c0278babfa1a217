import type { Judge } from '../gate/judge.js';

/** Starts the service worker. Where there can be none, the demo still works online. */
export function keepOffline(judge: Judge): void {
  if (!('serviceWorker' in navigator)) return;
  const { serviceWorker } = navigator;
  serviceWorker
    .register('./service-worker.js')
    .catch((error) => console.warn('The demo will not work offline.', error));

  // The service worker misses a runtime that was fetched before it took over the page.
  judge.state.subscribe(async () => {
    const state = judge.state.value;
    if (state.stage !== 'ready' || state.info.device === 'remote') return;
    (await serviceWorker.ready).active?.postMessage('keep-runtime');
  });
}
