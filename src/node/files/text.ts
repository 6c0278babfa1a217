// Text files as people save them: any of the usual encodings and line ends, with or without a byte order mark.
import { createReadStream } from 'node:fs';
import { messageOf, SeadError } from '../../common/errors.js';

const MAX_LENGTH = 256 * 2 ** 20;

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

/** `line` counts from 1. */
export function fileFault(path: string, cause: string, line?: number): SeadError {
  return new SeadError('invalid_input', `${path === '-' ? 'stdin' : path}${line ? `:${line}` : ''}: ${cause}`);
}

function wideEncodingOf(start: Buffer): string | undefined {
  const [first, second] = start;
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return 'utf-16le';
  return (first === 0xfe && second === 0xff) || (first === 0 && second) ? 'utf-16be' : undefined;
}

/** The file's bytes, with UTF-16 turned into UTF-8. */
async function* narrowBytes(path: string): AsyncIterable<Buffer> {
  let start: Buffer | undefined = Buffer.alloc(0);
  let wide: TextDecoder | undefined;
  try {
    for await (let chunk of (path === '-' ? process.stdin : createReadStream(path)) as AsyncIterable<Buffer>) {
      if (start) {
        start = chunk = Buffer.concat([start, chunk]);
        if (chunk.length < 2) continue;
        const encoding = wideEncodingOf(chunk);
        wide = encoding ? new TextDecoder(encoding) : undefined;
        start = undefined;
      }
      yield wide ? Buffer.from(wide.decode(chunk, { stream: true })) : chunk;
    }
  } catch (error) {
    throw fileFault(path, REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error));
  }
  if (start) yield start;
}

/** Windows-1252 from 0x80 to 0x9f, which some releases of Node decode as Latin-1. */
const WINDOWS = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';

function decodeLine(bytes: Buffer): string {
  try {
    // This drops a byte order mark on any line, as files that were joined have several.
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return bytes.toString('latin1').replace(/[\x80-\x9f]/g, (letter) => WINDOWS[letter.charCodeAt(0) - 0x80] as string);
  }
}

/** Streams the lines of a file, or of standard input for `-`. */
export async function* readLines(path: string): AsyncIterable<string> {
  let parts: Buffer[] = [];
  let size = 0;
  const lines = (): string[] => decodeLine(Buffer.concat(parts)).replace(/\r$/, '').split('\r');
  for await (const chunk of narrowBytes(path)) {
    for (let start = 0; ; ) {
      const end = chunk.indexOf(0x0a, start);
      const part = chunk.subarray(start, end < 0 ? undefined : end);
      parts.push(part);
      size += part.length;
      if (size > MAX_LENGTH) throw fileFault(path, 'a line is longer than the limit of 256 MiB');
      if (end < 0) break;
      yield* lines();
      [parts, size, start] = [[], 0, end + 1];
    }
  }
  if (size > 0) yield* lines();
}

export async function joinLines(path: string, lines: AsyncIterable<string>): Promise<string> {
  let text = '';
  for await (const line of lines) {
    text += `${line}\n`;
    if (text.length > MAX_LENGTH) throw fileFault(path, 'it is larger than the limit of 256 MiB');
  }
  return text;
}

export function readText(path: string): Promise<string> {
  return joinLines(path, readLines(path));
}
