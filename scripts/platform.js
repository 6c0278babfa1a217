import { fileURLToPath } from 'node:url';

const source = (/** @type {string} */ path) => fileURLToPath(new URL(`../src/node/${path}`, import.meta.url));

/**
 * What the `#` imports mean in Node. In a browser they mean what tsconfig.json says.
 * @type {Record<string, string>}
 */
export const NODE_PLATFORM = { '#audit': source('audit/file.ts'), '#platform': source('engine/platform.ts') };
