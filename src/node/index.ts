export { fileProbes } from './probes/files.js';
