import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

/** Runs a program to its end. `json` is its output, parsed. */
export function run(program, args, { input = '', env = {}, cwd } = {}) {
  return new Promise((done) => {
    const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 26 };
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      done({
        code: error ? error.code : 0,
        stdout,
        stderr,
        get json() {
          return JSON.parse(stdout);
        },
      });
    });
    child.stdin.on('error', () => {}).end(input);
  });
}

export const sead = (args, options) => run(process.execPath, [resolve('dist/node/cli.js'), ...args], options);

/** A new folder that holds `files`. */
export async function folderWith(files = {}) {
  const folder = await mkdtemp(join(tmpdir(), 'files-'));
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
  return folder;
}

export const fileWith = async (content, name = 'log.json') => join(await folderWith({ [name]: content }), name);
