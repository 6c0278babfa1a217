import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { openAudit } from '../../src/node/audit/file.js';

export * from './entries.js';

export const scratchFile = (name = 'audit.jsonl') => join(mkdtempSync(join(tmpdir(), 'audit-')), name);

export function fileAudit(options = {}) {
  const file = options.file ?? scratchFile();
  return { file, ...openAudit({ ...options, file }) };
}

/** Bundles TypeScript, whose imports start at the repository's root, into a program for Node. */
export async function program(contents) {
  const outfile = scratchFile('program.cjs');
  await build({
    stdin: { contents, resolveDir: process.cwd(), loader: 'ts' },
    bundle: true,
    platform: 'node',
    outfile,
  });
  return outfile;
}
