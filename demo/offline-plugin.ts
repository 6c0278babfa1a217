import { fileURLToPath } from 'node:url';
import type { Plugin } from 'vite';

const FILE_NAME = 'service-worker.js';

/** Builds the service worker with the list of assets in it, so that each new build is a new worker. */
export function offline(): Plugin {
  return {
    name: 'offline',
    apply: 'build',
    enforce: 'post',
    buildStart() {
      const id = fileURLToPath(new URL('src/offline/service-worker.ts', import.meta.url));
      this.emitFile({ type: 'chunk', id, fileName: FILE_NAME });
    },
    generateBundle(_options, bundle) {
      const worker = bundle[FILE_NAME];
      if (worker?.type !== 'chunk') return this.error(`${FILE_NAME} was not built.`);
      const assets = Object.keys(bundle).filter((name) => name.startsWith('assets/'));
      worker.code = `const ASSETS = ${JSON.stringify(assets)};\n${worker.code}`;
    },
  };
}
