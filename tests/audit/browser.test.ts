import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { bundle, launchBrowser } from '../support/browser.js';
import { staticHost } from '../support/static.js';

let browser: Awaited<ReturnType<typeof launchBrowser>>;
let host: Awaited<ReturnType<typeof staticHost>>;

beforeAll(async () => {
  const text = await bundle(`
    import { openDB, deleteDB } from 'idb';
    import { openAudit } from './src/audit/indexeddb.js';
    import * as entries from './tests/audit/entries.js';
    const attempt = (work) => work.then(() => 'done', (error) => error.code + ': ' + error.message);
    Object.assign(globalThis, entries, openAudit(undefined), { openAudit, openDB, deleteDB, attempt });
  `);
  const page = '<!doctype html><script type="module" src="/audit.js"></script>';
  [browser, host] = await Promise.all([
    launchBrowser(),
    staticHost({ '/page.html': { text: page }, '/audit.js': { text } }),
  ]);
});
afterAll(() => Promise.all([browser.close(), host.close()]));

/** Tabs that share a new profile. A tab's uncaught error fails the test. */
async function tabs(count = 1) {
  const context = await browser.newContext();
  const errors = [];
  context.on('weberror', (error) => errors.push(error.error().message));
  onTestFinished(async () => {
    await context.close();
    expect(errors).toEqual([]);
  });
  const pages = await Promise.all(Array.from({ length: count }, () => context.newPage()));
  await Promise.all(pages.map((page) => page.goto(`${host.url}/page.html`)));
  return pages;
}

test('the default trail opens on first use, pages, and reads after it is closed', async () => {
  const [tab] = await tabs();
  expect(await tab.evaluate(() => indexedDB.databases())).toEqual([]);
  await expect(tab.evaluate(() => openAudit({ file: 'audit.jsonl' }))).rejects.toThrow('only in Node');
  await tab.evaluate(() => {
    for (let at = 0; at < 1200; at++) writer.append(decision(`call-${at}`));
    return writer.close();
  });
  expect(await tab.evaluate(() => trail.records({ before: 1100, limit: 3 }).then(seqsOf))).toEqual([1097, 1098, 1099]);
  expect(await tab.evaluate(async () => (await trail.export()).split('\n').length)).toBe(1201);
  const [verified, head] = await tab.evaluate(() => Promise.all([trail.verify(), trail.head()]));
  expect(verified).toEqual({ ok: true, records: 1200, pruned: 0, head });
  expect(await tab.evaluate(() => indexedDB.databases())).toEqual([{ name: 'sead-audit', version: 1 }]);
});

test('two tabs write one chain, and hear of each other', async () => {
  const [one, two] = await tabs(2);
  await Promise.all([one.evaluate(() => fill(writer, 80, 'a')), two.evaluate(() => fill(writer, 80, 'b'))]);
  expect(await one.evaluate(() => trail.verify())).toMatchObject({ ok: true, records: 160 });
  for (const tab of [one, two])
    await tab.evaluate(() => void trail.subscribe(async () => Object.assign(globalThis, await trail.head())));
  await two.evaluate(() => fill(writer, 1));
  for (const tab of [one, two]) await tab.waitForFunction(() => globalThis.seq === 161, null, { polling: 20 });
});

test.each([{ maxRecords: 30 }, { maxBytes: 15_000, durable: true }])('two tabs keep to %j', async (limit) => {
  const pages = await tabs(2);
  await Promise.all(pages.map((tab) => tab.evaluate((limit) => fill(openAudit(limit).writer, 50), limit)));
  const { ok, records, pruned } = await pages[0].evaluate(() => trail.verify());
  expect([ok, records > 20, pruned > 70]).toEqual([true, true, true]);
  expect(records).toBeLessThanOrEqual(limit.maxRecords ?? Infinity);
  expect((await pages[0].evaluate(() => trail.export())).length).toBeLessThanOrEqual(limit.maxBytes ?? Infinity);
});

test('a full quota is named, and the chain goes on once there is room', async () => {
  const [tab] = await tabs();
  const session = await tab.context().newCDPSession(tab);
  await session.send('Storage.overrideQuotaForOrigin', { origin: host.url, quotaSize: 300_000 });
  const { stored, result } = await tab.evaluate(async () => {
    for (let stored = 0; stored < 200; stored++) {
      const text = crypto.getRandomValues(new Uint8Array(10_000)).join('');
      const result = await attempt(writer.append(decision('big', { text })));
      if (result !== 'done') return { stored, result };
    }
  });
  expect(result).toMatch(/^storage_failed.*quota is used up/);
  await session.send('Storage.overrideQuotaForOrigin', { origin: host.url });
  await tab.evaluate(() => fill(writer, 1));
  expect(await tab.evaluate(() => trail.verify())).toMatchObject({ ok: true, records: stored + 1 });
});

test('reloads in mid-write and mid-pruning lose no record that was confirmed', async () => {
  const [tab] = await tabs();
  for (let round = 0; round < 4; round++) {
    await tab.evaluate(async (round) => {
      const { writer } = openAudit({ maxRecords: 20 });
      await fill(writer, 10);
      void (async () => {
        for (let at = 0; ; at++) {
          await writer.append(decision(`${round}-${at}`));
          sessionStorage.confirmed = `${round}-${at}`;
        }
      })().catch(() => {});
      while (!sessionStorage.confirmed?.startsWith(round)) await new Promise((resolve) => setTimeout(resolve));
    }, round);
    await tab.reload();
    const [verified, ids, confirmed] = await tab.evaluate(() =>
      Promise.all([trail.verify(), trail.records().then(idsOf), sessionStorage.confirmed]),
    );
    expect(verified.fault).toBeUndefined();
    expect(ids).toContain(confirmed);
  }
});

test('it holds up no upgrade or deletion, and goes on after each, and after the site data was cleared', async () => {
  const [one, two] = await tabs(2);
  const appendAndVerify = () => one.evaluate(() => fill(writer, 1).then(() => trail.verify()));
  await appendAndVerify();
  await two.evaluate(async () => (await openDB('sead-audit', 7)).close());
  expect(await appendAndVerify()).toMatchObject({ ok: true, records: 2 });
  await two.evaluate(() => deleteDB('sead-audit'));
  expect(await appendAndVerify()).toMatchObject({ ok: true, records: 1 });
  const session = await two.context().newCDPSession(two);
  await session.send('Storage.clearDataForOrigin', { origin: host.url, storageTypes: 'indexeddb' });
  await one.evaluate(() => attempt(trail.head()));
  expect(await appendAndVerify()).toMatchObject({ ok: true, records: 1 });
});

test('a tab that keeps the database locked is named, and nothing is written late', async () => {
  const [one, two] = await tabs(2);
  await one.evaluate(() => fill(writer, 1));
  await two.evaluate(async () => {
    const { store } = (await openDB('sead-audit')).transaction('records', 'readwrite');
    await store.count();
    void (async () => {
      while (!globalThis.isReleased) await store.count();
    })();
  });
  await one.clock.install();
  await one.evaluate(() => void Object.assign(globalThis, { late: attempt(writer.append(decision('late'))) }));
  await one.clock.fastForward(10_000);
  expect(await one.evaluate(() => late)).toMatch(/^storage_failed.*locked/);
  await two.evaluate(() => void Object.assign(globalThis, { isReleased: true }));
  expect(
    await one.evaluate(() =>
      fill(writer, 1, 'next')
        .then(() => trail.records())
        .then(idsOf),
    ),
  ).toEqual(['call-1', 'next-1']);
});

test('a deleted row is named, and neither a newer format nor a foreign database is written to', async () => {
  const [tab] = await tabs();
  await tab.evaluate(async () => {
    await fill(writer, 4);
    await (await openDB('sead-audit')).delete('records', 2);
  });
  expect((await tab.evaluate(() => trail.verify())).fault).toMatchObject({ problem: 'dropped', seq: 2 });
  expect(await tab.evaluate(() => trail.records({ limit: 3 }).then(seqsOf))).toEqual([1, 3, 4]);
  await tab.evaluate(async () => (await openDB('sead-audit')).put('records', { line: '{"version":2,"seq":5}' }, 5));
  expect(await tab.evaluate(() => attempt(fill(writer, 1)))).toMatch(/^storage_failed.*format 2/);
  expect(await tab.evaluate(() => attempt(trail.records()))).toMatch(/^invalid_input.*format 2/);
  await tab.evaluate(() => openDB('app', 1, { upgrade: (app) => app.createObjectStore('files') }));
  expect(await tab.evaluate(() => attempt(fill(openAudit({ database: 'app' }).writer, 1)))).toMatch(/holds no trail/);
});
