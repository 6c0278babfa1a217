// Installs the dependencies unless they are there already. Imports none, as it runs on a fresh clone.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

/** @param {string} path */
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** @type {[string, { version: string, optional?: boolean }][]} */
const locked = Object.entries(readJson('package-lock.json').packages);
const isInstalled = locked.every(([folder, { version, optional }]) => {
  const manifest = `${folder}/package.json`;
  return folder === '' || (existsSync(manifest) ? readJson(manifest).version === version : optional);
});

if (!isInstalled) execSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund', { stdio: 'inherit' });
