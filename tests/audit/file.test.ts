import {
  appendFileSync,
  existsSync,
  lstatSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { openAudit } from '../../src/node/audit/file.js';
import { decision, fileAudit, fill, idsOf, scratchFile, seqsOf } from './support.js';

const read = (file) => readFileSync(file, 'utf8');
const failure = (code, words) => ({ code, message: expect.stringContaining(words) });

describe('options', () => {
  test('there is no trail unless a file is named, and nothing is opened before its first write', async () => {
    expect([openAudit(undefined), openAudit(false)]).toEqual([undefined, undefined]);
    const { file, trail } = fileAudit({ file: scratchFile('a/audit.jsonl') });
    expect([await trail.records(), await trail.head(), await trail.export()]).toEqual([[], undefined, '']);
    expect(await trail.verify()).toEqual({ ok: true, records: 0, pruned: 0 });
    expect(existsSync(dirname(file))).toBe(false);
  });

  test.each([
    [true, 'needs a file'],
    [{ database: 'x' }, 'only in a browser'],
    [{ file: 'x', maxRecord: 5 }, 'maxRecord'],
    [{ file: '' }, 'file: expected a name'],
    [{ file: 'x', maxRecords: 1 }, 'maxRecords: expected a whole number from 2'],
    [{ file: 'x', maxBytes: Number.NaN }, 'maxBytes'],
    [null, 'expected object'],
  ])('%j is refused', (option, words) => {
    expect(() => openAudit(option)).toThrow(expect.objectContaining(failure('invalid_options', words)));
  });
});

describe('writing and reading', () => {
  test('entries are stored in order, as they were when appended, for their owner alone', async () => {
    const { file, writer, trail } = fileAudit({ file: scratchFile('a/b/audit.jsonl'), durable: true });
    const entries = ['a', 'b', 'c'].map((id) => decision(id));
    for (const entry of entries) void writer.append(entry);
    entries[0].verdict.allowed = false;
    const records = await trail.records();
    expect(idsOf(records)).toEqual(['a', 'b', 'c']);
    expect(records[0]).toMatchObject({ version: 1, seq: 1, prev: null, verdict: { allowed: true } });
    expect(await trail.verify()).toEqual({ ok: true, records: 3, pruned: 0, head: await trail.head() });
    expect(statSync(file).mode & 0o777).toBe(0o600);
    await writer.close();
    expect(await trail.export()).toBe(read(file));
  });

  test('pages go back from the newest record, across lines longer than a read', async () => {
    const { writer, trail } = fileAudit();
    await fill(writer, 6, 'call', { text: 'é'.repeat(30_000) });
    expect(seqsOf(await trail.records({ limit: 2 }))).toEqual([5, 6]);
    expect(seqsOf(await trail.records({ before: 5, limit: 3 }))).toEqual([2, 3, 4]);
    expect(seqsOf(await trail.records({ before: 3 }))).toEqual([1, 2]);
    expect(await trail.records({ limit: 0 })).toEqual([]);
    await expect(trail.records({ limit: -1 })).rejects.toMatchObject({ code: 'invalid_options' });
    expect((await trail.verify()).ok).toBe(true);
  });

  test('listeners hear of each batch until they stop, and cannot fail a write', async () => {
    const { writer, trail } = fileAudit();
    const listener = vi.fn(() => {
      throw new Error('a bug in the listener');
    });
    const stop = trail.subscribe(listener);
    await Promise.all(['a', 'b', 'c'].map((id) => writer.append(decision(id))));
    stop();
    await writer.append(decision('d'));
    expect(listener).toHaveBeenCalledTimes(1);
  });

  test('no text can steer a terminal or split a line', async () => {
    const { file, writer, trail } = fileAudit();
    const text = '\x1b[2J\x9b\x7f\x85\u2028\u2029\u202e\r\n\ud800';
    await writer.append(decision('a', { text }));
    expect(read(file)).toMatch(/^[ -~]+\n$/);
    expect((await trail.records())[0].verdict.call.arguments.text).toBe(text);
    expect((await trail.verify()).ok).toBe(true);
  });

  test('a file that was moved away is followed by a new trail', async () => {
    const { file, writer, trail } = fileAudit();
    await fill(writer, 2);
    renameSync(file, `${file}.1`);
    await fill(writer, 1);
    expect(await trail.verify()).toMatchObject({ ok: true, records: 1 });
  });
});

describe('a file as it is found', () => {
  test.each([
    ['no last newline', (text) => text.trimEnd()],
    ['CRLF and a byte order mark', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['blank lines', (text) => `\n${text}\n \n`],
  ])('is continued with %s', async (_, change) => {
    const { file, writer, trail } = fileAudit();
    await fill(writer, 2);
    writeFileSync(file, change(read(file)));
    await fill(writer, 1);
    expect(await trail.verify()).toMatchObject({ ok: true, records: 3 });
  });

  test.each([0, 2])('has a torn line after %i records set aside', async (count) => {
    const { file, writer, trail } = fileAudit();
    await fill(writer, count);
    const torn = Buffer.from(`{"version":1,"seq":${count + 1},"time":"é`).subarray(0, -1);
    appendFileSync(file, torn);
    expect(await trail.verify()).toMatchObject({ ok: true, records: count });
    await fill(writer, 1);
    expect(await trail.verify()).toMatchObject({ ok: true, records: count + 1 });
    expect(readFileSync(`${file}.torn`).subarray(0, -1)).toEqual(torn);
  });

  test.each([
    ['prose', () => 'Dear diary', 'does not start with a record'],
    ['other JSONL', () => '{"a":1}\n{"a":', 'does not start with a record'],
    ['an array of records', (text) => `[\n${text.trim()}\n]`, 'does not start with a record'],
    ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le'), 'UTF-8'],
    ['a garbled last line', (text) => `${text}oops\n`, 'last line is no record'],
    ['a newer format', (text) => `${text}{"version":2,"seq":2}\n{"vers`, 'format 2'],
  ])('is never changed if it holds %s', async (_, change, words) => {
    const { file, writer } = fileAudit();
    await fill(writer, 1);
    const content = Buffer.from(change(read(file)));
    writeFileSync(file, content);
    await expect(writer.append(decision('a'))).rejects.toMatchObject(failure('storage_failed', words));
    expect(readFileSync(file)).toEqual(content);
    writeFileSync(file, '');
    await expect(writer.append(decision('a'))).resolves.toBeUndefined();
  });

  test('is refused if it is a folder', async () => {
    const { writer } = fileAudit({ file: dirname(scratchFile()) });
    await expect(writer.append(decision('a'))).rejects.toMatchObject(failure('storage_failed', 'it is a folder'));
  });
});

describe('retention', () => {
  test.each([{ maxRecords: 2 }, { maxRecords: 30 }, { maxBytes: 9000 }])('keeps to %j and verifies', async (limit) => {
    const { file, writer, trail } = fileAudit(limit);
    for (let at = 0; at < 50; at++) {
      await writer.append(decision(`call-${at}`));
      const records = await trail.records();
      expect(idsOf(records)).toContain(`call-${at}`);
      expect(records.length).toBeLessThanOrEqual(limit.maxRecords ?? Infinity);
      expect(statSync(file).size).toBeLessThanOrEqual(limit.maxBytes ?? Infinity);
      expect(await trail.verify()).toMatchObject({ ok: true, pruned: records[0].seq - 1 });
    }
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  test('prunes a batch at once, through a link, and marks its record as the entry was marked', async () => {
    const [real, link] = [scratchFile(), scratchFile()];
    symlinkSync(real, link);
    const { writer, trail } = fileAudit({ file: link, maxRecords: 100 });
    await fill(writer, 105, 'call', { shadow: true });
    const pruned = (await trail.records()).filter(({ type }) => type === 'retention');
    expect(pruned).toMatchObject([{ seq: 102, dropped: { seq: 12 }, shadow: true }]);
    expect(lstatSync(link).isSymbolicLink()).toBe(true);
  });

  test('keeps the newest record even if it alone is over the limit', async () => {
    const { writer, trail } = fileAudit({ maxBytes: 10 });
    await fill(writer, 3);
    expect(await trail.records()).toMatchObject([{ id: 'call-3' }, { type: 'retention' }]);
    expect((await trail.verify()).ok).toBe(true);
  });
});
