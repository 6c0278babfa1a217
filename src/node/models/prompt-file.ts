import { readFile } from 'node:fs/promises';
import { messageOf, SeadError } from '../../common/errors.js';
import { decodeText } from '../../models/text.js';

export async function readPromptFile(path: string | undefined): Promise<string | undefined> {
  if (path === undefined) return undefined;
  const bytes = await readFile(path).catch((cause) => {
    throw new SeadError('invalid_input', `The prompt file cannot be read: ${messageOf(cause)}`, { cause });
  });
  const prompt = decodeText(bytes);
  if (!prompt.trim()) throw new SeadError('invalid_input', `The prompt file ${path} is empty.`);
  if (/[\0\uFFFD]/.test(prompt)) throw new SeadError('invalid_input', `The prompt file ${path} is not UTF-8 text.`);
  return prompt;
}
