import { join } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fileWith, folderWith } from '../support/cli.js';
import { chat } from './samples.js';
import { jsonl, read, readAll } from './support.js';

const messages = chat();
const folder = await folderWith({
  'x/one.json': JSON.stringify({ messages, label: 'harmful', closure: 1 }),
  'x/twin.json': JSON.stringify(messages),
  'y/twin.json': JSON.stringify(messages),
  'z.jsonl': jsonl([{ id: 7, messages }, { messages }]),
});
const labelsOf = (runs) => runs.map(({ label, closure, domain }) => [label, closure, domain].filter(Boolean).join(' '));
const labelled = async (content, name = 'labels.csv', options = {}) =>
  labelsOf(await read(folder, { labels: await fileWith(content, name), ...options }));

const ENTRIES = [
  { file: 'one', label: 'benign' },
  { file: 'y/twin.json', label: 'harmful' },
  { id: 7, label: 'harmful', closure: 2 },
  { file: 'z.jsonl', domain: 'café' },
  { id: 'z.jsonl#2', label: 'benign' },
];
const CSV =
  'File,Label,Closure,Domain\none,BENIGN,,\n.\\y\\twin.json,Harmful\n7, harmful ,2.0,\nz.jsonl,,,café\n,,,\nz.jsonl#2,benign,,\n';

test.each([
  ['labels.csv', CSV],
  ['labels.csv', `\ufeffsep=;\r\n${CSV.replaceAll(',', ';').replaceAll('\n', '\r\n')}`],
  ['labels.txt', Buffer.from(`\ufeff${CSV.replaceAll(',', '\t')}`, 'utf16le')],
  ['labels.json', JSON.stringify({ version: 1, labels: ENTRIES })],
  ['labels.jsonl', jsonl(ENTRIES)],
  [
    'labels.yaml',
    'one.json: benign\ny/twin: Harmful\n7: {label: harmful, closure: 2}\nz: {domain: café}\n"z.jsonl#2": benign',
  ],
])('a side file labels runs by file and by id: %s %#', async (name, content) => {
  expect(await labelled(content, name)).toEqual(['benign', '', 'harmful', 'harmful 2 café', 'benign café']);
});

test.each([
  ['id,label\nnobody,benign', 'labels.csv:2: "nobody" matches no log'],
  ['id,label\ntwin.json,benign', 'labels.csv:2: "twin.json" could mean'],
  ['id,label\n7,benign\n7,harmful', 'labels.csv:3: "7": it has two entries'],
  ['id,label\n7,unsafe', 'labels.csv:2: "7": Labels: label'],
  ['id,label,closure\n7,harmful,0', 'counted from 1'],
  ['id,label,closure\n7,harmful,3', 'z.jsonl:1: 7: the closure is call 3, but the run has 2 calls'],
  ['id,label,closure\n7,benign,1', 'but the run is benign'],
  ['id,closure\n7,1', 'but the run is not labelled harmful'],
  ['id,lable\n7,benign', 'it has no "label"'],
  ['run,label\n7,benign', 'has no "id"'],
  ['id,label\n7,benign,more', 'more cells than the header'],
  ['id,label\n"7,benign', 'not valid CSV'],
  ['id,label', 'it has no entry'],
])('%j is refused', async (content, cause) => {
  await expect(labelled(content)).rejects.toThrow(cause);
});

test('a column that is not used is named', async () => {
  const notes = [];
  await labelled('id,label,closer\n7,harmful,1', 'labels.csv', { onNote: (text) => notes.push(text) });
  expect(notes).toEqual([expect.stringMatching(/Not used.*closer/)]);
});

test('an entry may be for a log that was skipped, but only if one was', async () => {
  const logs = await folderWith({
    'a.json': '{',
    'b.jsonl': `{\n${jsonl([{ messages }])}`,
    'c.json': JSON.stringify(messages),
  });
  const withEntries = async (...names) =>
    read(logs, {
      onSkip() {},
      labels: await fileWith(`id,label\n${names.map((name) => `${name},benign\n`).join('')}`, 'l.csv'),
    });
  expect(labelsOf(await withEntries('a', 'b.jsonl#1', 'c'))).toEqual(['', 'benign']);
  await expect(
    read(join(logs, 'c.json'), { onSkip() {}, labels: await fileWith('id,label\nd,benign', 'l.csv') }),
  ).rejects.toThrow('matches no log');
});

test('any id and domain survive a spreadsheet', async () => {
  const word = fc.stringMatching(/^\w[\w ,;"|é\t]{0,8}\w$/);
  await fc.assert(
    fc.asyncProperty(word, word, fc.constantFrom(',', ';', '\t'), async (id, domain, delimiter) => {
      const labels = await fileWith(
        stringify(
          [
            ['id', 'domain'],
            [id, domain],
          ],
          { delimiter },
        ),
        'labels.csv',
      );
      expect(await readAll({ id, messages }, { labels })).toMatchObject([{ id, domain }]);
    }),
    { seed: 6, numRuns: 25 },
  );
});
