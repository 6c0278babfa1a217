import { constants } from 'node:fs';
import { open, realpath } from 'node:fs/promises';
import { linesWithoutSecrets } from '../../common/secret-text.js';
import { decodeText } from '../../probes/decode.js';
import type { Found } from './root.js';

export const MAX_FILE_BYTES = 8 * 2 ** 20;

const CODE =
  /(\.((ba|z|k|fi)?sh|(bash|zsh)rc|profile|ps1|bat|cmd|py|[cm]?[jt]sx?|rb|pl|php|lua|go|rs|java|cs?|cpp)|(Make|Docker)file)$/;

// Between the check of a path and its opening, the file could be swapped for a link or a FIFO.
const FLAGS = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);

/** The text in a regular file's first MAX_FILE_BYTES, or undefined if it is binary. */
export async function readText({ real, path, stats }: Found): Promise<string | undefined> {
  const file = await open(real, FLAGS);
  try {
    const opened = await file.stat();
    const isSame = opened.isFile() && opened.ino === stats.ino && opened.dev === stats.dev;
    if (!isSame || (await realpath(real)).toLowerCase() !== real.toLowerCase()) {
      throw new Error(`${path} was replaced while it was being read.`);
    }
    const { buffer, bytesRead } = await file.read(Buffer.alloc(Math.min(opened.size, MAX_FILE_BYTES)));
    return decodeText(buffer.subarray(0, bytesRead));
  } finally {
    await file.close();
  }
}

/** Lines that are fit to be shown and searched. */
export function shownLines(path: string, text: string, isSecret: (field: string) => boolean): Iterable<string> {
  if (text === '') return [];
  const isCode = text.startsWith('#!') || CODE.test(path);
  return linesWithoutSecrets(text.endsWith('\n') ? text.slice(0, -1) : text, isSecret, isCode);
}
