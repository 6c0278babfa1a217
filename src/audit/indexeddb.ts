// The trail in a browser. Each write is one transaction, which is also what keeps two tabs in turn.
import { type IDBPDatabase, openDB } from 'idb';
import { onAbort, throwIfAborted, within } from '../common/deadline.js';
import { misuse, parseOptions } from './options.js';
import { parseRecord } from './record.js';
import { appendRows, readRows, type Schema, TABLE, type Table } from './rows.js';
import { auditOver, type Store } from './store.js';
import type { Audit, AuditOptions } from './trail.js';

const WAIT_MS = { readwrite: 10_000, readonly: 60_000 };

function databaseStore({ database = 'sead-audit', maxRecords = 50_000, maxBytes = 1e8, durable }: AuditOptions): Store {
  const topic = `sead-audit:${database}`;
  let connection: Promise<IDBPDatabase<Schema>> | undefined;
  let announcer: BroadcastChannel | undefined;
  let lastSeq = 0;

  function release(): void {
    connection?.then((open) => open.close()).catch(() => {});
    announcer?.close();
    connection = announcer = undefined;
  }

  function transact<Mode extends keyof typeof WAIT_MS, T>(
    mode: Mode,
    work: (table: Table<Mode>) => Promise<T>,
  ): Promise<T> {
    return within(WAIT_MS[mode], 'it is locked, and waiting', undefined, async (signal) => {
      // Without a version, so that it still opens after an upgrade.
      connection ??= openDB<Schema>(database, undefined, {
        upgrade: (created) => created.createObjectStore(TABLE),
        blocking: release,
        terminated: release,
      });
      const open = await connection;
      throwIfAborted(signal);
      const transaction = open.transaction(TABLE, mode, { durability: durable ? 'strict' : 'relaxed' });
      const abort = (): void => {
        try {
          transaction.abort();
        } catch {
          // It has ended already.
        }
      };
      const unlink = onAbort(signal, abort);
      try {
        return (await Promise.all([work(transaction.store), transaction.done]))[0];
      } catch (error) {
        abort();
        throw transaction.error ?? error;
      } finally {
        unlink();
      }
    }).catch((error) => {
      release();
      throw error;
    });
  }

  const read = (before: number, limit: number): Promise<string[]> =>
    transact('readonly', (table) => readRows(table, before, limit));

  return {
    name: `in the database "${database}"`,
    causes: { QuotaExceededError: 'the storage quota is used up.', NotFoundError: 'that database holds no trail.' },
    lingerMs: 5,
    async write(entries) {
      const limit = { records: maxRecords, bytes: maxBytes };
      lastSeq = await transact('readwrite', (table) => appendRows(table, entries, limit, lastSeq));
      announcer ??= new BroadcastChannel(topic);
      announcer.onmessage = ({ data }) => {
        lastSeq = Number(data) || 0;
      };
      announcer.postMessage(lastSeq);
    },
    records: async (before, limit) => (await read(before, limit)).flatMap((line) => parseRecord(line) ?? []),
    async *lines() {
      // All at once: a transaction that waited for its reader would hold up every write.
      yield* await read(Infinity, Infinity);
    },
    subscribe(listener) {
      const channel = new BroadcastChannel(topic);
      channel.onmessage = () => listener();
      return () => channel.close();
    },
    release,
  };
}

export function openAudit(option: boolean | AuditOptions | undefined): Audit | undefined {
  if (option === false || (option === undefined && !('indexedDB' in globalThis))) return undefined;
  const options = parseOptions(option === undefined || option);
  if (options.file) misuse('file works only in Node. A browser keeps the trail in IndexedDB, under database.');
  return auditOver(databaseStore(options));
}
