// Node 20 runs no TypeScript, so the practice model's scripts are bundled into .cache/practice.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('../..', import.meta.url)));

await build({
  entryPoints: ['first', 'second', 'measure', 'workload'].map((name) => `scripts/practice/${name}.ts`),
  outdir: '.cache/practice',
  ...{ bundle: true, format: 'esm', platform: 'node', packages: 'external', logLevel: 'warning' },
  // `sead` is the built package, as a user has it.
  tsconfigRaw: {},
});
