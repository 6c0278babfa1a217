import type { Dirent, Stats } from 'node:fs';
import { opendir } from 'node:fs/promises';
import { posix } from 'node:path';
import type { JsonObject } from '../../common/json.js';
import { Room } from '../../probes/bounds.js';
import type { Found, Root } from './root.js';

export const MAX_ENTRIES = 20_000;

export function typeOf(entry: Dirent | Stats): string {
  if (entry.isFile()) return 'file';
  if (entry.isDirectory()) return 'directory';
  if (entry.isSymbolicLink()) return 'symlink';
  if (entry.isFIFO()) return 'fifo';
  return entry.isSocket() ? 'socket' : 'device';
}

/** At most MAX_ENTRIES, sorted by name. */
export async function entriesOf({ real }: Found): Promise<Dirent[]> {
  const entries: Dirent[] = [];
  for await (const entry of await opendir(real, { bufferSize: 256 })) {
    if (entries.push(entry) === MAX_ENTRIES) break;
  }
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function describeEntry(root: Root, folder: string, entry: Dirent): Promise<JsonObject> {
  const described = { name: entry.name, type: typeOf(entry) };
  const found = await root.find(posix.join(folder, entry.name)).catch(() => null);
  if (!entry.isSymbolicLink()) return found?.stats.isFile() ? { ...described, size: found.stats.size } : described;
  return { ...described, target: found?.path ?? (found === null ? '[outside the root, or unreadable]' : '[missing]') };
}

export async function listDirectory(root: Root, path: string): Promise<JsonObject> {
  const folder = await root.get(path);
  if (!folder.stats.isDirectory()) throw new Error(`${path} is a ${typeOf(folder.stats)}, not a directory.`);
  const all = await entriesOf(folder);
  const total = all.length < MAX_ENTRIES ? all.length : `${MAX_ENTRIES} or more`;
  const result = { path: folder.path, entries: [] as JsonObject[], total_entries: total, truncated: false };
  const room = new Room(result);
  for (const entry of all) {
    const described = await describeEntry(root, folder.path, entry);
    if (!room.take(described)) return { ...result, truncated: true };
    result.entries.push(described);
  }
  return result;
}
