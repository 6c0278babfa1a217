// `sead train` leaves its system prompt beside the weights, where the converter finds it.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { convertModel, pullModel } from '../../src/node/models/index.js';
import { checkpoint, scratch } from '../models/scratch.js';
import { fileWith } from '../support/cli.js';

const source = await checkpoint();
const putPrompt = (content) => writeFileSync(join(source, 'prompt.txt'), content);
const promptOf = ({ hasPrompt, directory }) => (hasPrompt ? readFileSync(join(directory, 'prompt.txt'), 'utf8') : null);
const convert = (options = {}) => convertModel(source, { out: scratch(), home: scratch(), ...options });

test.each([
  ['as it is', 'Zoë\nguards.'],
  ['with a byte order mark and CRLF', '\ufeffZoë\r\nguards.\r\n'],
  ['in UTF-16', Buffer.from('\ufeffZoë\r\nguards.', 'utf16le')],
])('a prompt.txt beside safetensors is taken up %s', async (_, content) => {
  putPrompt(content);
  expect(promptOf(await convert())).toBe('Zoë\nguards.');
});

test('--prompt wins over it, and one that is not text is refused', async () => {
  putPrompt('Trained.');
  expect(promptOf(await convert({ promptFile: await fileWith('Chosen.') }))).toBe('Chosen.');
  putPrompt(Buffer.of(0x5a, 0xeb, 0x20));
  await expect(convert()).rejects.toThrow(/prompt.txt of .* is not UTF-8/);
});

test('a stored model follows its changes, and a blank one is none', async () => {
  const home = scratch();
  for (const prompt of ['First.', 'Second.', null]) {
    putPrompt(prompt ?? '\n');
    expect(promptOf(await pullModel(source, { home }))).toBe(prompt);
  }
});
