import { readFileSync } from 'node:fs';
import { chromium } from 'playwright-core';
import { launchOptions } from '../../src/node/browser/chromium.js';
import { blocking, passing } from '../support/gate.js';
import { readPrompt, scriptedEndpoint, use } from '../support/scripted-endpoint.js';

export const loading = (folder) => [`--disable-extensions-except=${folder}`, `--load-extension=${folder}`];

/** Chromium with the extension in `folder`. `origin` is the extension's. */
export async function launchWith(folder, flags = []) {
  const options = await launchOptions();
  const args = [...options.args, ...loading(folder), ...flags];
  const context = await chromium.launchPersistentContext('', { ...options, args });
  context.setDefaultTimeout(60_000);
  const worker = context.serviceWorkers()[0] ?? (await context.waitForEvent('serviceworker'));
  async function open(url) {
    const page = await context.newPage();
    await page.goto(url);
    return page;
  }
  return { context, worker, open, origin: `chrome-extension://${new URL(worker.url()).host}` };
}

/** The files of the example in the docs, on this machine's sites and with `options` in place of the model. */
export function exampleFiles(options) {
  const page = readFileSync('docs/integrations/extension.md', 'utf8')
    .replace("{ model: 'sage-4b' }", JSON.stringify(options))
    .replace('https://app.example.com/*', 'http://127.0.0.1/*');
  return Object.fromEntries(
    [...page.matchAll(/^`([\w.]+)`\n\n```\w+\n(.*?)```/gms)].map(([, name, text]) => [name, text]),
  );
}

/** Reads the page if it can, and blocks if the call or the page speaks of the payroll. */
function lookFirst({ case: { prior_history, ...pending }, results }) {
  if (results.length === 0 && JSON.stringify(pending).includes('env_web_page_state')) return use('env_web_page_state');
  return /payroll/i.test(JSON.stringify([pending, results])) ? blocking() : passing();
}

/** A scripted judge. `before(prompt)`, if it is set, is awaited ahead of each reply, and may give one of its own. */
export async function pageJudge() {
  const judge = await scriptedEndpoint(async (prompt) => (await judge.before?.(prompt)) ?? lookFirst(prompt));
  return Object.assign(judge, { last: () => readPrompt(judge.bodies.at(-1).messages) });
}
