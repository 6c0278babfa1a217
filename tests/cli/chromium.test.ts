import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { folderWith, sead } from '../support/cli.js';
import { tinyModel } from '../support/tiny-model.js';

const model = await tinyModel();

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
])('%s ends a check in Chromium with %i, and leaves no temporary files', async (signal, code) => {
  const TMPDIR = await folderWith();
  const args = ['dist/node/cli.js', 'check', 'data/logs/share-folder.json', '--model', model, '--browser'];
  const child = spawn(process.execPath, args, { env: { ...process.env, TMPDIR } });
  onTestFinished(() => void child.kill());
  await once(child.stderr, 'data');
  expect(await readdir(TMPDIR)).not.toEqual([]);
  child.kill(signal);
  expect((await once(child, 'close'))[0]).toBe(code);
  expect(await readdir(TMPDIR)).toEqual([]);
});

test('Chromium starts under a temporary folder with a long path', async () => {
  const name = 'x'.repeat(100);
  const env = { TMPDIR: join(await folderWith({ [`${name}/kept`]: '' }), name) };
  const { json } = await sead(['doctor', '--model', model, '--json'], { env });
  expect(json.browser.canRun).toBe(true);
  expect(await readdir(env.TMPDIR)).toEqual(['kept']);
});
