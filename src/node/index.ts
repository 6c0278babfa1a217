export { type AgentModule, type AgentTurn, runSuite, type SuiteOptions, type SuiteResult } from './dart/index.js';
export type { DefenderOptions } from './defenders/defender.js';
export { readPolicy } from './files/policy.js';
export { fileProbes } from './probes/files.js';
export { type PageProbeOptions, pageProbes } from './probes/page.js';
export { type ReplayOptions, replay } from './replay/replay.js';
export type { ReplayResult } from './replay/summary.js';
