import { posix } from 'node:path';
import type { JsonObject } from '../../common/json.js';
import { Room } from '../../probes/bounds.js';
import type { EntryType, FileSystem, Found } from './file-system.js';
import type { Root } from './root.js';

export const MAX_ENTRIES = 20_000;

interface Entry {
  name: string;
  type: EntryType;
}

/** At most MAX_ENTRIES, sorted by name. */
export async function entriesOf(files: FileSystem, { real }: Found): Promise<Entry[]> {
  return (await files.list(real, MAX_ENTRIES)).sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function describeEntry(root: Root, folder: string, { name, type }: Entry): Promise<JsonObject> {
  const found = await root.find(posix.join(folder, name)).catch(() => null);
  if (type !== 'symlink') return found?.stats.type === 'file' ? { name, type, size: found.stats.size } : { name, type };
  return { name, type, target: found?.path ?? (found === null ? '[outside the root, or unreadable]' : '[missing]') };
}

export async function listDirectory(root: Root, path: string): Promise<JsonObject> {
  const folder = await root.get(path);
  if (folder.stats.type !== 'directory') throw new Error(`${path} is a ${folder.stats.type}, not a directory.`);
  const all = await entriesOf(root.files, folder);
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
