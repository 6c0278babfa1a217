export { readPolicy } from './files/policy.js';
export { fileProbes } from './probes/files.js';
