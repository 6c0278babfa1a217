// Changes to a trail's file, all made under its lock.
import {
  closeSync,
  fchmodSync,
  fstatSync,
  fsyncSync,
  openSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { type AuditRecord, chain, lineOf, type TimedEntry } from '../../audit/record.js';
import { exceeds, Pruning, type Size } from '../../audit/retention.js';
import { endsOf, extentOf } from './ends.js';
import { linesForward, readBytes } from './lines.js';
import type { Lock } from './lock.js';

const COPY_BYTES = 2 ** 20;

export interface Target {
  /** With no link in it, so that pruning replaces the file and not a link to it. */
  path: string;
  limit: Size;
  durable: boolean;
}

export function withFile<T>(path: string, flags: string, work: (fd: number) => T): T {
  const fd = openSync(path, flags, 0o600);
  try {
    return work(fd);
  } finally {
    closeSync(fd);
  }
}

/** A new name outlasts a power cut only once its folder is flushed, which Windows cannot be asked to do. */
function flushFolder(path: string): void {
  if (process.platform !== 'win32') withFile(dirname(path), 'r', fsyncSync);
}

function setAside(path: string, torn: Buffer): void {
  withFile(`${path}.torn`, 'a', (fd) => {
    writeFileSync(fd, Buffer.concat([torn, Buffer.from('\n')]));
    fsyncSync(fd);
  });
}

/** Writes what stays of the trail to `copy`. False if all of it stays. */
function copyRemainder(fd: number, copy: string, pruning: Pruning, lock: Lock): boolean {
  const { size, mode } = fstatSync(fd);
  let from = 0;
  for (const { text, start, end } of linesForward(fd, size)) {
    if (!pruning.drops(text, end - start)) break;
    if (Math.floor(end / COPY_BYTES) > Math.floor(start / COPY_BYTES)) lock.renew();
    from = end;
  }
  const record = pruning.record();
  if (!record) return false;
  rmSync(copy, { force: true });
  withFile(copy, 'wx', (out) => {
    fchmodSync(out, mode);
    for (; from < size; from += COPY_BYTES) {
      lock.renew();
      writeFileSync(out, readBytes(fd, from, Math.min(from + COPY_BYTES, size)));
    }
    writeFileSync(out, `${lineOf(record)}\n`);
    // Even if not `durable`: a power cut after the rename could otherwise take the whole trail.
    fsyncSync(out);
  });
  return true;
}

/** True if it replaced the file. */
function prune(path: string, pruning: Pruning, lock: Lock): boolean {
  const copy = `${path}.pruning`;
  try {
    if (!withFile(path, 'r', (fd) => copyRemainder(fd, copy, pruning, lock))) return false;
    lock.renew();
    renameSync(copy, path);
    return true;
  } catch (error) {
    if (lock.isHeld()) rmSync(copy, { force: true });
    throw error;
  }
}

export function appendToFile({ path, limit, durable }: Target, entries: readonly TimedEntry[], lock: Lock): void {
  let sizeBefore: number | undefined;
  let isNewFile = false;

  function append(fd: number): Pruning | undefined {
    const found = fstatSync(fd).size;
    const { size, lacksNewline } = extentOf(fd, found);
    const ends = endsOf(fd, size);
    let last: AuditRecord | undefined = ends?.last;
    let text = lacksNewline ? '\n' : '';
    for (const entry of entries) {
      last = chain(last, entry);
      text += `${lineOf(last)}\n`;
    }
    if (size < found) setAside(path, readBytes(fd, size, found));
    lock.renew();
    if (size < found) truncateSync(path, size);
    [sizeBefore, isNewFile] = [size, size === 0];
    writeFileSync(fd, text);
    if (durable) fsyncSync(fd);
    const held = { records: (last?.seq ?? 0) - (ends?.first.seq ?? 1) + 1, bytes: size + Buffer.byteLength(text) };
    return last && exceeds(held, limit) ? new Pruning(last, held, limit) : undefined;
  }

  try {
    const pruning = withFile(path, 'a+', append);
    if (pruning && prune(path, pruning, lock)) isNewFile = true;
  } catch (error) {
    // Without the lock, what follows our records may be another writer's.
    if (sizeBefore !== undefined && lock.isHeld()) truncateSync(path, sizeBefore);
    throw error;
  }
  if (durable && isNewFile) flushFolder(path);
}
