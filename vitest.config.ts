import { defineConfig } from 'vitest/config';
import { NODE_PLATFORM } from './scripts/platform.js';

const MINUTE = 60_000;

/** `--mode real` needs the hub, and `--mode package` the npm registry. Both are slow. */
export default defineConfig(({ mode }) => {
  const isSlow = mode === 'real' || mode === 'package';
  if (mode === 'real') process.env.SEAD_REAL_MODELS = '1';
  return {
    resolve: { alias: NODE_PLATFORM },
    test: {
      include: [isSlow ? `tests/${mode}/*.${mode}.ts` : 'tests/**/*.test.ts'],
      globalSetup: 'tests/support/setup.ts',
      testTimeout: (isSlow ? 30 : 3) * MINUTE,
      hookTimeout: (isSlow ? 30 : 3) * MINUTE,
      maxWorkers: isSlow ? 1 : 2,
    },
  };
});
