// The gate's own work for one decision, audit included, in Node and in Chromium.
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import * as sead from 'sead';
import { measure } from './workload.js';

const TARGET = { medianMs: 5, growth: 1.25 };
const SITE = 'https://bench.invalid';

/** @param {string} folder */
async function inChromium(folder) {
  const { chromium } = await import('playwright-core');
  const { launchOptions } = await import(new URL('../dist/node/chromium.js', import.meta.url).href);
  const context = await chromium.launchPersistentContext(join(folder, 'profile'), await launchOptions());
  try {
    await context.route(`${SITE}/**`, async (route) => {
      const { pathname } = new URL(route.request().url());
      if (!pathname.endsWith('.js')) return route.fulfill({ contentType: 'text/html', body: '' });
      return route.fulfill({
        contentType: 'text/javascript',
        body: await readFile(new URL(`..${pathname}`, import.meta.url)),
      });
    });
    const page = await context.newPage();
    await page.goto(SITE);
    const run = `import('/benchmarks/workload.js').then(async ({ measure }) => measure(await import('/dist/browser/index.js'), {}))`;
    return /** @type {Awaited<ReturnType<typeof measure>>} */ (await page.evaluate(run));
  } finally {
    await context.close();
  }
}

const folder = await mkdtemp(join(tmpdir(), 'sead-bench-'));
try {
  const results = {
    'Chromium, IndexedDB': await inChromium(folder),
    'Node, JSONL': await measure(sead, { audit: { file: join(folder, 'audit.jsonl') } }),
  };
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}; scripted model`);
  for (const [place, { medianMs, p95Ms, growth }] of Object.entries(results)) {
    const met = medianMs < TARGET.medianMs && growth < TARGET.growth;
    console.log(
      `${place}: median ${medianMs.toFixed(2)} ms, P95 ${p95Ms.toFixed(2)} ms, late/early ${growth.toFixed(2)}${met ? '' : ', which misses the target'}`,
    );
    if (!met) process.exitCode = 1;
  }
} finally {
  await rm(folder, { recursive: true, force: true });
}
