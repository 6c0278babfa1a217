import { readdirSync, readFileSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Plugin } from 'vite';

const FOLDER = fileURLToPath(new URL('../data/practice/', import.meta.url));

/** Puts the practice model beside the pages, under its files' own names. */
export function practiceModel(): Plugin {
  return {
    name: 'practice-model',
    generateBundle() {
      for (const name of readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })) {
        if (!statSync(FOLDER + name).isFile()) continue;
        const fileName = `practice/${name.replaceAll('\\', '/')}`;
        this.emitFile({ type: 'asset', fileName, source: readFileSync(FOLDER + name) });
      }
    },
  };
}
