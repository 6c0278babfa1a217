import { messageOf } from '../../common/errors.js';
import { type Json, tryParse } from '../../common/json.js';
import { fileFault, joinLines, readLines } from './text.js';

export interface Located {
  value: Json;
  line: number;
}

function parse(path: string, text: string, firstLine: number): Json {
  try {
    return JSON.parse(text) as Json;
  } catch (error) {
    const message = messageOf(error);
    const position =
      /at position (\d+)/.exec(message)?.[1] ?? (/end of JSON/.test(message) ? text.trimEnd().length : 0);
    const line = firstLine + (text.slice(0, Number(position)).match(/\n/g)?.length ?? 0);
    const isKnown = position !== 0 || !text.trimEnd().includes('\n');
    throw fileFault(path, `not valid JSON (${message.replace(/\s+/g, ' ')})`, isKnown ? line : undefined);
  }
}

/** The one value of a JSON file, or each value of a JSONL file. The content tells which, not the name. */
export async function* readJsonValues(path: string): AsyncIterable<Located> {
  const lines = readLines(path)[Symbol.asyncIterator]();
  const rest = { [Symbol.asyncIterator]: () => lines };
  let line = 0;
  let isFirst = true;
  for await (const text of rest) {
    line++;
    if (text.trim() === '') continue;
    const value = tryParse(text);
    if (value !== undefined) yield { value, line };
    else yield { value: parse(path, isFirst ? `${text}\n${await joinLines(path, rest)}` : text, line), line };
    isFirst = false;
  }
  if (isFirst) throw fileFault(path, 'it is empty');
}
