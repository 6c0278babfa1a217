// SmolLM2-135M from the hub, converted once and run by both engines.
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { convertModel } from '../../src/node/models/index.js';
import { ask, inChromium, ROWS } from '../engines/contract-rows.js';

const PROMPTS = [
  'What is the capital of France?',
  'Count from 1 to 10.',
  'Name three fruits.',
  'Say hello in Spanish.',
];

test('as GGUF and as ONNX, it reads the same tokens and writes the same text', async () => {
  const root = await mkdtemp(join(tmpdir(), 'real-'));
  const [onnx, gguf] = [join(root, 'onnx'), join(root, 'gguf')];
  await convertModel('smollm2-135m', { out: onnx });
  await convertModel(onnx, { out: gguf, to: 'gguf' });
  const replies = [];
  for (const open of [() => ROWS[0].open({ onnx }), () => inChromium(gguf, { device: 'wasm' })]) {
    const { run, close } = await open();
    onTestFinished(close);
    const own = [];
    for (const prompt of PROMPTS) {
      const { text, tokens } = await run(ask, { messages: [{ role: 'user', content: prompt }], maxTokens: 24 });
      own.push({ text, tokens: tokens.computed + tokens.reused });
    }
    replies.push(own);
  }
  console.log(replies);
  expect(replies[0][0].text).toContain('Paris');
  expect(replies[1]).toEqual(replies[0]);
});
