import { chmodSync, existsSync, mkdirSync, readFileSync, rmdirSync, symlinkSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import { beforeAll, test } from 'vitest';
import { run } from '../support/cli.js';
import { decision, fileAudit, fill, idsOf, program, scratchFile } from './support.js';

let child: string;
const start = (...args) => run(process.execPath, [child, ...args]);

beforeAll(async () => {
  child = await program(`
    import { appendFileSync } from 'node:fs';
    import { openAudit } from './src/node/audit/file.js';
    import { withLock } from './src/node/audit/lock.js';
    import { decision, fill } from './tests/audit/entries.js';
    const [job, file, name, maxRecords = 'Infinity'] = process.argv.slice(2);
    const { writer, trail } = openAudit({ file, maxRecords: Number(maxRecords) });
    const attempt = (entry) => writer.append(entry).then(() => 'stored', (error) => error.code + ': ' + error.message);
    trail.subscribe(() => {});
    const jobs = {
      fill: () => fill(writer, 100, name),
      die: () => withLock(file + '.lock', () => {
        appendFileSync(file, '{"version":1,"se');
        process.kill(process.pid, 'SIGKILL');
      }),
      async overflow() {
        process.on('SIGXFSZ', () => {});
        const results = [];
        for (const text of ['a', 'b'.repeat(100_000), 'c']) results.push(await attempt(decision(text[0], { text })));
        console.log(JSON.stringify(results));
      },
      async unprivileged() {
        // Root may write anywhere.
        if (process.getuid() === 0) process.setuid(65534);
        console.log(await attempt(decision('a')));
      },
    };
    jobs[job]();
  `);
});

test.concurrent('three processes write one chain, one of them through a link', async ({ expect }) => {
  const [{ file, trail }, link] = [fileAudit(), scratchFile()];
  symlinkSync(file, link);
  const runs = await Promise.all([start('fill', file, 'a'), start('fill', file, 'b'), start('fill', link, 'c')]);
  expect(runs.map(({ stderr }) => stderr)).toEqual(['', '', '']);
  expect(await trail.verify()).toMatchObject({ ok: true, records: 300 });
  const ofOne = idsOf(await trail.records()).filter((id) => id.startsWith('c'));
  expect(ofOne).toEqual(Array.from({ length: 100 }, (_, at) => `c-${at + 1}`));
});

test.concurrent('a reader sees a whole trail while two processes write and prune', async ({ expect }) => {
  const { file, trail } = fileAudit();
  let runs: { stderr: string }[] | undefined;
  void Promise.all(['a', 'b'].map((name) => start('fill', file, name, '40'))).then((ended) => {
    runs = ended;
  });
  while (!runs) {
    expect((await trail.verify()).fault).toBeUndefined();
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  expect(runs.map(({ stderr }) => stderr)).toEqual(['', '']);
  expect((await trail.verify()).pruned).toBeGreaterThan(160);
});

test.concurrent('writers go on after one was killed in mid-line with the lock', async ({ expect }) => {
  const { file, writer, trail } = fileAudit();
  await fill(writer, 2);
  await start('die', file);
  expect(existsSync(`${file}.lock`)).toBe(true);
  await Promise.all(['a', 'b', 'c'].map((name) => start('fill', file, name)));
  expect(await trail.verify()).toMatchObject({ ok: true, records: 302 });
  expect(readFileSync(`${file}.torn`, 'utf8')).toBe('{"version":1,"se\n');
});

test.concurrent('a lock that is never given back is named, and the next write recovers', async ({ expect }) => {
  const { file, writer, trail } = fileAudit();
  mkdirSync(`${file}.lock`);
  const holder = setInterval(() => utimesSync(`${file}.lock`, new Date(), new Date()), 200);
  const error = await writer.append(decision('a')).catch((error) => error);
  clearInterval(holder);
  expect(error).toMatchObject({ code: 'storage_failed', message: expect.stringContaining('locked for more than') });
  rmdirSync(`${file}.lock`);
  await writer.append(decision('b'));
  expect(idsOf(await trail.records())).toEqual(['b']);
});

test.concurrent('a write that runs out of room is rolled back', async ({ expect }) => {
  const { file, trail } = fileAudit();
  const { json } = await run('sh', ['-c', 'ulimit -f 16; exec "$@"', 'sh', process.execPath, child, 'overflow', file]);
  expect(json).toEqual(['stored', expect.stringMatching(/^storage_failed.*as large as/), 'stored']);
  expect(idsOf(await trail.records())).toEqual(['a', 'c']);
  expect((await trail.verify()).ok).toBe(true);
  expect(existsSync(`${file}.torn`)).toBe(false);
});

test.concurrent('a read-only folder is named', async ({ expect }) => {
  const file = scratchFile();
  chmodSync(dirname(file), 0o555);
  expect((await start('unprivileged', file)).stdout).toMatch(/^storage_failed.*read-only/);
});
