export { guardClientTools } from './client-tools.js';
export { guardTools } from './tools.js';
