import { posix } from 'node:path';
import { throwIfAborted } from '../../common/deadline.js';
import { excerpt } from '../../common/excerpt.js';
import type { JsonObject } from '../../common/json.js';
import { Room } from '../../probes/bounds.js';
import type { ProbeContext } from '../../probes/probe.js';
import { entriesOf, MAX_ENTRIES } from './directory.js';
import type { FileSystem, Found } from './file-system.js';
import { MAX_FILE_BYTES, readText, shownLines } from './text-file.js';

const MAX_MS = 5000;
const EXCERPT_LENGTH = 240;

/** Breadth first, so that a deep tree of dependencies cannot use up the time. Links are not followed. */
async function* walk(files: FileSystem, start: Found, onGap: () => void): AsyncGenerator<Found> {
  yield start;
  const folders = start.stats.type === 'directory' ? [start] : [];
  for (const folder of folders) {
    const entries = await entriesOf(files, folder).catch(onGap);
    if (entries?.length === MAX_ENTRIES) onGap();
    for (const { name } of entries ?? []) {
      const real = files.paths.join(folder.real, name);
      const stats = await files.lstat(real).catch(onGap);
      if (!stats) continue;
      const found = { real, path: posix.join(folder.path, name), stats };
      if (stats.type === 'directory') folders.push(found);
      yield found;
    }
  }
}

/** `truncated` is false only if every line of every text file was searched, and every match is shown. */
export async function searchFiles(
  files: FileSystem,
  start: Found,
  query: string,
  maxMatches: number,
  { signal, isSecret }: ProbeContext,
): Promise<JsonObject> {
  const wanted = query.toLowerCase();
  const result = { path: start.path, matches: [] as JsonObject[], truncated: false };
  const room = new Room(result);
  const stopAt = performance.now() + MAX_MS;
  const onGap = (): void => {
    result.truncated = true;
  };
  for await (const file of walk(files, start, onGap)) {
    throwIfAborted(signal);
    if (performance.now() > stopAt) return { ...result, truncated: true };
    const text = file.stats.type === 'file' ? await readText(files, file).catch(onGap) : undefined;
    if (text && file.stats.size > MAX_FILE_BYTES) onGap();
    if (!text?.toLowerCase().includes(wanted)) continue;
    let line = 0;
    for (const shown of shownLines(file.path, text, isSecret)) {
      line++;
      const at = shown.toLowerCase().indexOf(wanted);
      if (at < 0) continue;
      const match = { path: file.path, line, text: excerpt(shown, EXCERPT_LENGTH, at) };
      if (result.matches.length === maxMatches || !room.take(match)) return { ...result, truncated: true };
      result.matches.push(match);
    }
  }
  return result;
}
