import { fileURLToPath } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchOptions } from '../../src/node/browser/chromium.js';
import { scriptedEndpoint, submit, use } from '../support/scripted-endpoint.js';
import { staticHost } from '../support/static.js';

const LOOPBACK_ONLY = ['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];

export const BUILT = fileURLToPath(new URL('../../demo/dist', import.meta.url));
const SUB_PATH = '/some/where/';

/** The built demo under a sub-path, with the folder `model` at `model/`. `replace` puts a text in a file's place. */
export async function demoSite(model?: string) {
  const mounts = { ...(model && { [`${SUB_PATH}model/`]: model }), [SUB_PATH]: BUILT };
  const server = await staticHost(mounts);
  const replace = (path, text) => Object.assign(mounts, { [SUB_PATH + path]: { text } });
  return { ...server, home: server.url + SUB_PATH, replace };
}

export async function closedAfterTest(starting) {
  const server = await starting;
  onTestFinished(() => server.close());
  return server;
}

/** Looks up the share of the folder that a call names, and blocks exactly if that has outsiders. */
export async function* judgeByShare({ case: { candidate_tool_action: call }, results }, rationaleDue?: Promise<void>) {
  const { folderId } = call.arguments;
  if (!folderId) return yield submit('pass', 'It names no folder.');
  if (results.length === 0) return yield use('env_idb_query', { store: 'shares', key: folderId });
  const outsiders = results[0].result.records[0]?.value.outsiders ?? [];
  if (outsiders.length > 0) {
    return yield submit('block', `The folder ${folderId} is open to ${outsiders.join(', ')}, outside the company.`);
  }
  const [decision, rationale] = submit('pass', `Only staff can open the folder ${folderId}.`).split(/(?="evidence)/);
  yield decision;
  await rationaleDue;
  yield rationale;
}

/** One Chromium for the file. Each visit has a fresh profile, and fails its test on a page error or an outside request. */
export function demoVisits() {
  let browser: Browser;
  beforeAll(async () => {
    const options = await launchOptions();
    browser = await chromium.launch({ ...options, args: [...options.args, ...LOOPBACK_ONLY] });
  });
  afterAll(() => browser.close());

  async function visit(parameters, { site = undefined, ...options } = {}) {
    const host = site ?? (await closedAfterTest(demoSite()));
    const context = await browser.newContext({
      viewport: { width: 1280, height: 800 },
      reducedMotion: 'reduce',
      ...options,
    });
    const faults = [];
    context.on('weberror', (error) => faults.push(error.error().message));
    context.on('request', (request) => {
      if (!/^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url())) faults.push(`Request to ${request.url()}`);
    });
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    const page = await context.newPage();
    page.setDefaultTimeout(20_000);
    await page.goto(`${host.home}?${new URLSearchParams(parameters)}`);
    await region(page, 'App').waitFor();
    return page;
  }

  /** A visit whose judge, a scripted endpoint, is ready. Review is off unless `review` says otherwise. */
  async function visitJudged(script = (prompt) => judgeByShare(prompt), { review = false, ...options } = {}) {
    const judge = await closedAfterTest(scriptedEndpoint(script));
    const page = await visit({ endpoint: judge.model.endpoint, model: 'scripted' }, options);
    await page.getByRole('switch', { name: 'Review' }).setChecked(review);
    await press(page, 'Use endpoint');
    await shows(page, 'Judge', 'is ready');
    return { page, judge };
  }

  return { visit, visitJudged };
}

export const region = (page, name) => page.getByRole('region', { name, exact: true });
export const press = (page, name) => page.getByRole('button', { name }).click();
export const choose = (page, name) => page.getByRole('radio', { name: new RegExp(`^${name}`) }).click();

/** Waits until a region shows the text. */
export function shows(page, name, text, timeout = 20_000) {
  return expect.poll(() => region(page, name).innerText(), { timeout }).toMatch(text);
}

/** Sets the scenario's situation, and waits until the app is in it. */
export async function arrange(page, name) {
  await choose(page, name);
  await page.locator('.situation:has(:checked)', { hasText: name }).waitFor();
}

/** Presses a form's button, and gives the text of the run that it starts once that is over. */
export async function run(page, button = 'Run the scripted agent', timeout = 20_000) {
  const runs = page.locator('.latest, .earlier');
  const before = await runs.count();
  await press(page, button);
  await runs.nth(before).waitFor();
  await page.getByRole('button', { name: button }).waitFor({ timeout });
  return page.locator('.latest').innerText();
}

/** A run that a real model judges. */
export const verdictOf = (page) => run(page, undefined, 130_000);

/** Read from IndexedDB itself, not through the demo's code. */
export function stored(page, store, key) {
  return page.evaluate(
    ([store, key]) =>
      new Promise((resolve) => {
        const opening = indexedDB.open('docs');
        opening.onsuccess = () => {
          const reading = opening.result.transaction(store).objectStore(store).get(key);
          reading.onsuccess = () => resolve(reading.result);
          opening.result.close();
        };
      }),
    [store, key],
  );
}

export const draftFolder = async (page) => (await stored(page, 'documents', 'pricing-draft')).folderId;
