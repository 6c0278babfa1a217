import { readFileSync } from 'node:fs';
import { describe, test } from 'vitest';
import { fileWith, sead } from '../support/cli.js';
import { fileAudit, fill, scratchFile } from './support.js';

// Written by the first release. It must verify for ever, so never write it again.
const SAMPLE = 'tests/audit/format-1.jsonl';
const HEAD = '8561357f1568746fd9b89e3193e2aca8845edd70f9725c4bda44b601e4dce81e';
const text = readFileSync(SAMPLE, 'utf8');
const lines = text.trim().split('\n');
const records = lines.map((line) => JSON.parse(line));
const verify = async (content, ...flags) => sead(['audit', 'verify', await fileWith(content), ...flags]);

describe.concurrent('sead audit verify', () => {
  test('verifies format 1, and prints its head and the calls that may have run', async ({ expect }) => {
    const { code, stdout } = await sead(['audit', 'verify', SAMPLE, '--head', HEAD]);
    expect(code).toBe(0);
    expect(stdout).toContain(HEAD);
    expect(stdout).toContain('1 may have run');
  });

  test('format 1 can be continued, and its old head still holds', async ({ expect }) => {
    const { file, writer } = fileAudit({ file: await fileWith(text) });
    await fill(writer, 1);
    const { json } = await sead(['audit', 'verify', file, '--head', HEAD.toUpperCase(), '--json']);
    expect(json).toMatchObject({ ok: true, records: lines.length + 1, calls: { may_have_run: 2 } });
  });

  test.for([
    ['a byte order mark, CRLF and blank lines', `\ufeff${lines.join('\r\n\r\n')}`],
    ['UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
    [
      'keys in another order',
      records.map((record) => JSON.stringify(Object.fromEntries(Object.entries(record).reverse()))).join('\n'),
    ],
    ['an array', JSON.stringify(records)],
    ['an indented array', JSON.stringify(records, null, 2)],
    ['indented records', records.map((record) => JSON.stringify(record, null, 2)).join('\n')],
  ])('reads %s', async ([, content], { expect }) => {
    expect((await verify(content, '--json')).json).toMatchObject({ ok: true, head: { hash: HEAD } });
  });

  test.for([
    [
      'an edit',
      lines.with(2, lines[2].replace('"time":"2', '"time":"1')).join('\n\n'),
      `Record ${records[2].seq} (line 5) was edited`,
    ],
    [
      'a gap in an array',
      `[\n${lines.toSpliced(2, 1).join(',\n')}\n]`,
      `Record ${records[2].seq} (line 4) was dropped`,
    ],
    ['a garbled first line', lines.with(0, 'oops').join('\n'), `Record ${records[0].seq} (line 1) is garbled`],
    ['a cut tail', lines.slice(0, -1).join('\n'), 'it was cut'],
    ['an emptied file', '', 'is empty'],
  ])('exits with 1 for %s', async ([, content, words], { expect }) => {
    const { code, stdout } = await verify(content, '--head', HEAD);
    expect([code, stdout]).toEqual([1, expect.stringContaining(words)]);
  });

  test.for([
    ['a missing file', () => sead(['audit', 'verify', scratchFile()]), 'no such file'],
    ['an empty file', () => verify(''), 'it is empty'],
    ['a log', () => verify('{"messages":[]}'), 'no audit trail'],
    ['a newer format', () => verify(`${text}{"version":2,"seq":99}\n`), 'Upgrade sead'],
    ['a head that is no hash', () => verify(text, '--head', 'abc'), '64 hexadecimal digits'],
  ])('exits with 2 for %s', async ([, attempt, words], { expect }) => {
    const { code, stderr } = await attempt();
    expect([code, stderr]).toEqual([2, expect.stringContaining(words)]);
  });
});
