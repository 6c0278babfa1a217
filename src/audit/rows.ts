// A trail's layout in IndexedDB: a row for each record, with its `seq` as the key.
import type { IDBPObjectStore } from 'idb';
import { type AuditRecord, chain, lineOf, parseRecord, type TimedEntry } from './record.js';
import { exceeds, Pruning, type Size } from './retention.js';

export const TABLE = 'records';

/** `held` is the trail's size with this row, so that a write reads nothing but the last one. */
type Row = { line: string; held: Size };
export type Schema = { [TABLE]: { key: number; value: Row } };
export type Table<Mode extends IDBTransactionMode> = IDBPObjectStore<Schema, [typeof TABLE], typeof TABLE, Mode>;

/** Keeps the pause for pruning short, however high the limit is. */
const MAX_ROOM: Size = { records: 250, bytes: 1e6 };
/** Browsers limit the size of one answer. */
const PAGE = 1000;

const bytesOf = (line: string): number => new TextEncoder().encode(line).length + 1;

function add(table: Table<'readwrite'>, record: AuditRecord, before: Size): Size {
  const line = lineOf(record);
  const held = { records: before.records + 1, bytes: before.bytes + bytesOf(line) };
  // A failure aborts the transaction, which reports it.
  table.add({ line, held }, record.seq).catch(() => {});
  return held;
}

async function prune(table: Table<'readwrite'>, pruning: Pruning): Promise<AuditRecord | undefined> {
  let cursor = await table.openCursor();
  while (cursor && pruning.drops(cursor.value.line, bytesOf(cursor.value.line))) cursor = await cursor.continue();
  const record = pruning.record();
  if (!cursor || !record) return undefined;
  await table.delete(IDBKeyRange.upperBound(cursor.key, true));
  add(table, record, pruning.left);
  return record;
}

/** Tries `likely` first, because in Chromium a cursor from the end gets slower as the trail grows. */
async function lastRow(table: Table<'readwrite'>, likely: number): Promise<Row | undefined> {
  const [row, next] = await Promise.all([table.get(likely), table.get(likely + 1)]);
  return row && !next ? row : (await table.openCursor(null, 'prev'))?.value;
}

/** Takes a guess at the last `seq`, and gives the new one. */
export async function appendRows(
  table: Table<'readwrite'>,
  entries: readonly TimedEntry[],
  limit: Size,
  likely: number,
): Promise<number> {
  const row = await lastRow(table, likely);
  let last = row && parseRecord(String(row.line));
  if (row && !last) throw new Error('its last row is no record. Export it, then delete the database.');
  let held = row?.held ?? { records: 0, bytes: 0 };
  for (const entry of entries) {
    last = chain(last, entry);
    held = add(table, last, held);
  }
  if (last && exceeds(held, limit)) last = (await prune(table, new Pruning(last, held, limit, MAX_ROOM))) ?? last;
  table.transaction.commit();
  return last?.seq ?? 0;
}

/** The newest `limit` lines below `before`, oldest first. */
export async function readRows(table: Table<'readonly'>, before: number, limit: number): Promise<string[]> {
  const pages: string[][] = [];
  for (let from = before, wanted = limit; wanted > 0; ) {
    const newest = await table.openKeyCursor(IDBKeyRange.upperBound(from, true), 'prev');
    if (!newest) break;
    from = newest.key - Math.min(wanted, PAGE) + 1;
    const rows = await table.getAll(IDBKeyRange.bound(from, newest.key));
    pages.unshift(rows.map((row) => String(row?.line)));
    wanted -= rows.length;
  }
  return pages.flat();
}
