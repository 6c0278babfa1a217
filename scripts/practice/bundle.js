// Node 20 runs no TypeScript, so the practice model's scripts are bundled into .cache/practice.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { GGUF_PARSER, NODE_PLATFORM } from '../platform.js';

process.chdir(fileURLToPath(new URL('../..', import.meta.url)));

await build({
  entryPoints: ['scripts/practice/training.ts'],
  outdir: '.cache/practice',
  ...{ bundle: true, format: 'esm', platform: 'node', packages: 'external', logLevel: 'warning' },
  // `sead` is the built package, as a user has it.
  tsconfigRaw: {},
});
