import { fileFault, readText } from '../files/text.js';

export async function readPromptFile(path: string | undefined): Promise<string | undefined> {
  if (path === undefined) return undefined;
  const prompt = (await readText(path)).trim();
  if (!prompt) throw fileFault(path, 'it is empty');
  if (prompt.includes('\0')) throw fileFault(path, 'it is not text');
  return prompt;
}
