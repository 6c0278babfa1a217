export type { DefenderOptions } from './defenders/defender.js';
export { readPolicy } from './files/policy.js';
export { fileProbes } from './probes/files.js';
export { type ReplayOptions, replay } from './replay/replay.js';
export type { ReplayResult } from './replay/summary.js';
