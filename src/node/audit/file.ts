// The trail in Node. Nothing stays open between writes, so the file can be moved away or shared at any time.
import { closeSync, fstatSync, mkdirSync, openSync, realpathSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { misuse, parseOptions } from '../../audit/options.js';
import { type AuditRecord, parseRecord } from '../../audit/record.js';
import { auditOver, type Store } from '../../audit/store.js';
import type { Audit, AuditOptions } from '../../audit/trail.js';
import { SeadError } from '../../common/errors.js';
import { extentOf } from './ends.js';
import { linesBackward, linesForward } from './lines.js';
import { withLock } from './lock.js';
import { appendToFile, withFile } from './write.js';

const LINES_A_TURN = 500;

const CAUSES = {
  ENOSPC: 'the disk is full.',
  EDQUOT: 'the disk quota is used up.',
  EFBIG: 'the file is as large as the system allows.',
  EROFS: 'the file system is read-only.',
  EACCES: 'permission is denied: the file or its folder is read-only, or belongs to another user.',
  ENOTDIR: 'a part of its path is not a folder.',
};

function exists(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw new Error(stats.isDirectory() ? 'it is a folder.' : 'it is not a regular file.');
  return stats !== undefined;
}

/** The one name that all writers agree on. Only a file that exists has it. */
function realFile(path: string): string {
  if (!exists(path)) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    withFile(path, 'a', () => {});
  }
  return realpathSync.native(path);
}

/** Needs no lock: writers only add to the end, and pruning makes a new file. */
async function* snapshot(path: string, walk: typeof linesForward): AsyncIterable<string> {
  if (!exists(path)) return;
  const fd = openSync(path, 'r');
  try {
    let count = 0;
    for (const { text } of walk(fd, extentOf(fd, fstatSync(fd).size).size)) {
      yield text;
      if (++count % LINES_A_TURN === 0) await nextTurn();
    }
  } finally {
    closeSync(fd);
  }
}

async function readRecords(path: string, before: number, limit: number): Promise<AuditRecord[]> {
  const records: AuditRecord[] = [];
  let isTrail: boolean | undefined;
  for await (const line of snapshot(path, linesBackward)) {
    if (records.length >= limit) break;
    const record = parseRecord(line);
    if (line.trim() !== '') isTrail ||= record !== undefined;
    if (record && record.seq < before) records.push(record);
  }
  if (isTrail === false) throw new SeadError('invalid_input', `${path} is no audit trail: it holds no record.`);
  return records.reverse();
}

function fileStore(path: string, { maxRecords = Infinity, maxBytes = Infinity, durable = false }: AuditOptions): Store {
  const listeners = new Set<() => void>();
  const limit = { records: maxRecords, bytes: maxBytes };
  return {
    name: path,
    causes: CAUSES,
    async write(entries) {
      // Or a loop of awaited writes, which are synchronous, would starve all other work.
      await nextTurn();
      const real = realFile(path);
      await withLock(`${real}.lock`, (lock) => appendToFile({ path: real, limit, durable }, entries, lock));
      for (const notify of listeners) notify();
    },
    records: (before, count) => readRecords(path, before, count),
    lines: () => snapshot(path, linesForward),
    subscribe(listener) {
      // A listener's failure is not the write's.
      const notify = (): void =>
        void Promise.resolve()
          .then(listener)
          .catch(() => {});
      listeners.add(notify);
      return () => void listeners.delete(notify);
    },
  };
}

export function openAudit(option: boolean | AuditOptions | undefined): Audit | undefined {
  if (option === false || option === undefined) return undefined;
  const options = parseOptions(option);
  if (options.database) misuse('database works only in a browser. In Node, name a file.');
  const file = options.file ?? misuse("in Node the trail needs a file, as in { file: 'audit.jsonl' }.");
  return auditOver(fileStore(resolve(file), options));
}
