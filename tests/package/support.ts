import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { run } from '../support/cli.js';

// A parent npm passes this repository's own settings on through the environment.
export const env = Object.fromEntries(
  Object.keys(process.env).flatMap((name) =>
    /^npm_(config_(onnx|omit|local_prefix|allow)|package|lifecycle)|^(NODE_ENV|VITEST)/.test(name)
      ? [[name, undefined]]
      : [],
  ),
);

export async function must(cwd, program, ...args) {
  const { code, stdout, stderr } = await run(program, args, { cwd, env });
  expect(code, `${program} ${args.join(' ')}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

/** Packs this repository, and gives the tarball's path. */
export async function packInto(folder) {
  await must('.', 'npm', 'pack', '--pack-destination', folder);
  return join(folder, `sead-${JSON.parse(await readFile('package.json', 'utf8')).version}.tgz`);
}
