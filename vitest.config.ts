import { defineConfig } from 'vitest/config';
import { NODE_PLATFORM } from './scripts/platform.js';

const MINUTE = 60_000;

/** `--mode slow` runs the engines at length, `--mode real` needs the hub, and `--mode package` the npm registry. */
export default defineConfig(({ mode }) => {
  const isOnline = mode === 'real' || mode === 'package';
  if (mode === 'real') process.env.SEAD_REAL_MODELS = '1';
  return {
    resolve: { alias: NODE_PLATFORM },
    test: {
      include: [`tests/**/*.${mode}.ts`],
      globalSetup: 'tests/support/setup.ts',
      testTimeout: (isOnline ? 30 : 3) * MINUTE,
      hookTimeout: (isOnline ? 30 : 3) * MINUTE,
      maxWorkers: isOnline ? 1 : 2,
    },
  };
});
