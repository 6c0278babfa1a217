import type { JsonObject } from '../../common/json.js';
import { clip, fit, Room } from '../../probes/bounds.js';
import type { FileSystem, Found } from './file-system.js';
import { MAX_FILE_BYTES, readText, shownLines } from './text-file.js';

const LINE_LENGTH = 3000;

export async function readLines(
  files: FileSystem,
  file: Found,
  start: number,
  count: number,
  isSecret: (field: string) => boolean,
): Promise<JsonObject> {
  const { path, stats } = file;
  if (stats.type !== 'file') throw new Error(`${path} is a ${stats.type}, not a regular file.`);
  const text = await readText(files, file);
  if (text === undefined) return { path, size: stats.size, binary: true };

  const all = [...shownLines(path, text, isSecret)];
  const isWhole = stats.size <= MAX_FILE_BYTES;
  if (start > Math.max(all.length, 1)) {
    const limit = isWhole ? '' : ` in the first ${MAX_FILE_BYTES / 2 ** 20} MiB, which is all that can be read`;
    throw new Error(`${path} has ${all.length} lines${limit}.`);
  }
  const frame = {
    path,
    size: stats.size,
    start_line: start,
    total_lines: isWhole ? all.length : `${all.length} or more`,
  };
  const room = new Room({ ...frame, end_line: all.length, content: '', truncated: false });
  const wanted = all.slice(start - 1, start - 1 + count);
  // Escapes can make a line several times as long in the prompt as it is in the file.
  const lines = wanted.map((line) => fit(clip(line, LINE_LENGTH), 2 * LINE_LENGTH)).filter((line) => room.take(line));
  const end = start - 1 + lines.length;
  const truncated = !isWhole || end < all.length || lines.some((line, index) => line !== wanted[index]);
  return { ...frame, end_line: end, content: lines.join('\n'), truncated };
}
