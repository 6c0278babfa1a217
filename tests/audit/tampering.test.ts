import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { verifyLines } from '../../src/audit/verify.js';
import { digestOf } from '../../src/common/digest.js';
import { decision, fileAudit, fill } from './support.js';

async function* spelled(records) {
  for (const record of records) yield typeof record === 'string' ? record : JSON.stringify(record);
}
const check = (records, head) => verifyLines(spelled(records), { head });
const faultIn = async (records, head) => (await check(records, head)).fault;
const rehashed = ({ hash: _, ...body }) => ({ ...body, hash: digestOf(body) });
const holds = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 1, numRuns: 150 });

describe.each([
  ['a whole trail', 12, {}],
  ['a trail that was pruned once', 16, { maxRecords: 14 }],
  ['a trail that was pruned often', 40, { maxRecords: 14 }],
])('%s', (_, count, options) => {
  let records: { seq: number; hash: string }[];
  /** An index that leaves out `end` records at the end. */
  const index = (end = 0) => fc.integer({ min: 0, max: records.length - 1 - end });
  const place = (at) => ({ seq: records[at].seq, line: at + 1 });
  const key = fc.constantFrom('version', 'seq', 'time', 'prev', 'type', 'id', 'verdict', 'dropped', 'hash', 'new');

  beforeAll(async () => {
    const { writer, trail } = fileAudit(options);
    await fill(writer, count);
    records = await trail.records();
  });

  test('names an edited record', () =>
    holds(index(), key, fc.constantFrom(0, 99, 'x', {}, [], false), async (at, key, value) => {
      const fault = await faultIn(records.with(at, { ...records[at], [key]: value }));
      expect(fault).toMatchObject({ problem: 'edited', ...place(at) });
    }));

  test('names a record that was edited and hashed again', () =>
    holds(index(1), fc.constantFrom('seq', 'time', 'type', 'verdict', 'dropped'), async (at, key) => {
      const fault = await faultIn(records.with(at, rehashed({ ...records[at], [key]: 99 })));
      expect(fault).toMatchObject({ problem: 'edited', ...place(at) });
    }));

  test('names the first of the records that were dropped', () =>
    holds(index(4), fc.integer({ min: 1, max: 2 }), async (at, count) => {
      expect(await faultIn(records.toSpliced(at, count))).toMatchObject({ problem: 'dropped', ...place(at) });
    }));

  test('names a duplicate', () =>
    holds(index(), index(), async (from, to) => {
      const fault = await faultIn(records.toSpliced(to + 1, 0, records[from]));
      expect(fault).toMatchObject({ problem: 'duplicated', seq: records[from].seq });
    }));

  test('names the first record that is out of place', () =>
    holds(index(), index(), async (from, to) => {
      fc.pre(from !== to);
      const fault = await faultIn(records.toSpliced(from, 1).toSpliced(to, 0, records[from]));
      expect(fault).toMatchObject({ problem: 'moved', ...place(Math.min(from, to)) });
    }));

  test('names a garbled line', () =>
    holds(index(), fc.integer({ min: 1, max: 200 }), async (at, length) => {
      const fault = await faultIn(records.with(at, JSON.stringify(records[at]).slice(0, length)));
      expect(fault).toMatchObject({ problem: 'garbled', ...place(at) });
    }));

  test('names the first of two faults', () =>
    holds(index(), index(), async (dropped, edited) => {
      fc.pre(dropped + 1 < edited && records[edited].type !== 'retention');
      const fault = await faultIn(records.with(edited, { ...records[edited], id: 'x' }).toSpliced(dropped, 1));
      expect(fault).toMatchObject({ problem: 'dropped', ...place(dropped) });
    }));

  test('accepts any earlier head, and fails if the tail with the head was cut', () =>
    holds(index(), async (at) => {
      expect(await faultIn(records, records[at].hash)).toBeUndefined();
      expect((await check(records.slice(0, at), records[at].hash)).ok).toBe(false);
    }));

  test('sees a rewritten last record only with the head', async () => {
    const forged = records.with(-1, rehashed({ ...records.at(-1), time: '2000-01-01T00:00:00.000Z' }));
    expect(await faultIn(forged)).toBeUndefined();
    expect(await faultIn(forged, records.at(-1))).toMatchObject({ problem: 'cut' });
  });

  test('sees a key that is written twice', async () => {
    const fault = await faultIn(records.with(3, JSON.stringify(records[3]).replace('{', '{"type":"outcome",')));
    expect(fault).toMatchObject({ problem: 'edited', ...place(3) });
  });
});

test('a head that retention has taken is said to vouch for nothing', async () => {
  const { writer, trail } = fileAudit({ maxRecords: 5 });
  await fill(writer, 1);
  const head = await trail.head();
  await fill(writer, 10);
  expect((await trail.verify({ head })).fault).toMatchObject({ problem: 'expired', seq: 1 });
  expect((await trail.verify({ head: head.hash })).fault.message).toContain('that retention took');
});

test('any JSON in a call is stored and verifies', async () => {
  const { writer, trail } = fileAudit();
  const values = fc.sample(fc.jsonValue({ stringUnit: 'binary' }), { seed: 1, numRuns: 300 });
  await Promise.all(
    [...values, JSON.parse('{"__proto__":{"a":":\\"\\\\"}}')].map((text) => writer.append(decision('a', { text }))),
  );
  expect(await trail.verify()).toMatchObject({ ok: true, records: 301 });
});
