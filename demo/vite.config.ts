import { defineConfig } from 'vite';
import { offline } from './offline-plugin.js';

export default defineConfig({
  base: './',
  // A missing model file has to be a 404, not the page.
  appType: 'mpa',
  // Isolation lets WebAssembly use threads.
  preview: { headers: { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' } },
  plugins: [offline()],
  // Browsers with light-dark(), which lets one panel be dark on a light page.
  build: { cssTarget: ['chrome123', 'firefox120', 'safari17.5'] },
});
