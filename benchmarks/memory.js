// Whether memory stays flat over many decisions, and how long the page's main thread is ever held.
import { execFileSync } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { cpus } from 'node:os';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import { runnerImport } from 'vite';

const TARGET = { growth: 1.1, taskMs: 50 };
const NODE = { conversations: 50, calls: 20 };
const WEBGPU = { conversations: 10, calls: 5 };

/** @typedef {Record<string, number | undefined>} Sample Bytes, after a conversation. */
/** @typedef {{ wallMs: number, cpuMs: number }} Task */

const inProject = (/** @type {string} */ path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const importSource = async (/** @type {string} */ path) =>
  /** @type {any} */ ((await runnerImport(inProject(path))).module);

/** @param {string} folder @returns {Sample[]} */
function inNode(folder) {
  const script = [inProject('benchmarks/memory-node.js'), folder, `${NODE.conversations}`, `${NODE.calls}`];
  return JSON.parse(execFileSync(process.execPath, ['--expose-gc', ...script], { encoding: 'utf8' }));
}

/**
 * The tasks of the page's main thread during `script`. A trace, as the Long Tasks API shows none under 50 ms.
 * @param {import('playwright-core').Browser} browser
 * @param {import('playwright-core').Page} page
 * @param {string} script
 * @returns {Promise<Task[]>}
 */
async function tasksOf(browser, page, script) {
  await browser.startTracing(page, { categories: ['disabled-by-default-devtools.timeline', 'blink.user_timing'] });
  await page.evaluate(`performance.mark('main'), ${script}`);
  /** @type {{ name: string, pid: number, tid: number, dur?: number, tdur?: number }[]} */
  const events = JSON.parse(String(await browser.stopTracing())).traceEvents;
  const main = events.find(({ name }) => name === 'main');
  const tasks = events.filter(({ name, pid, tid }) => name === 'RunTask' && pid === main?.pid && tid === main.tid);
  if (tasks.length === 0) throw new Error('The trace holds no task of the main thread.');
  return tasks.map(({ dur = 0, tdur = 0 }) => ({ wallMs: dur / 1000, cpuMs: tdur / 1000 }));
}

/** @param {string} folder */
async function onWebGpu(folder) {
  const { staticHost } = await importSource('tests/support/static.ts');
  const { launchOptions } = await import(new URL('../dist/node/chromium.js', import.meta.url).href);
  const mounts = { '/sead/': inProject('dist/browser'), '/benchmarks/': inProject('benchmarks'), '/tiny/': folder };
  const [site, browser] = [await staticHost(mounts), await chromium.launch(await launchOptions())];
  try {
    const page = await browser.newPage();
    await page.goto(site.url);
    const devtools = await page.context().newCDPSession(page);
    const load = `Promise.all([import('/sead/index.js'), import('/benchmarks/decisions.js')])
      .then(async ([sead, { start }]) => void (globalThis.run = await start(sead, '/tiny/', 'webgpu', {})))`;
    const tasks = { loading: await tasksOf(browser, page, load), deciding: /** @type {Task[]} */ ([]) };
    /** @type {Sample[]} */
    const samples = [];
    while (samples.length < WEBGPU.conversations) {
      tasks.deciding.push(...(await tasksOf(browser, page, `run.converse(${WEBGPU.calls})`)));
      await devtools.send('HeapProfiler.collectGarbage');
      const { usedSize, backingStorageSize } = await devtools.send('Runtime.getHeapUsage');
      const { gpu, wasm } = /** @type {Sample} */ (await page.evaluate('run.memory()'));
      samples.push({ 'GPU buffers': gpu, 'wasm memory': wasm, "the gate's heap": usedSize + backingStorageSize });
    }
    const { adapter } = /** @type {import('sead').ModelInfo} */ (await page.evaluate('run.info'));
    return { samples, tasks, adapter };
  } finally {
    await Promise.all([browser.close(), site.close()]);
  }
}

/** @param {string} line @param {boolean} met */
function report(line, met) {
  console.log(`  ${line}${met ? '' : ', which misses the target'}`);
  if (!met) process.exitCode = 1;
}

/** The last fifth of the run against the second, as the first warms up. @param {Sample[]} samples */
function reportGrowth(samples) {
  const fifth = samples.length / 5;
  for (const name of Object.keys(samples[0] ?? {})) {
    const megabytes = (/** @type {Sample[]} */ part) =>
      part.reduce((sum, sample) => sum + (sample[name] ?? Number.NaN), 0) / part.length / 1e6;
    const [early, late] = [megabytes(samples.slice(fifth, 2 * fifth)), megabytes(samples.slice(-fifth))];
    const line = `${name}: ${early.toFixed(1)} MB, then ${late.toFixed(1)} MB; late/early ${(late / early).toFixed(2)}`;
    report(line, late / early < TARGET.growth);
  }
}

const folder = await (await importSource('tests/support/tiny-model.ts')).tinyModel({
  config: { num_hidden_layers: 1 },
});
try {
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}; a tiny model with random weights`);
  console.log(`Node, native: ${NODE.conversations * NODE.calls} decisions`);
  reportGrowth(inNode(folder));
  const { samples, tasks, adapter } = await onWebGpu(folder);
  const where = `${adapter?.name}${adapter?.software ? ', a software adapter' : ''}`;
  console.log(`Chromium, WebGPU on ${where}: ${WEBGPU.conversations * WEBGPU.calls} decisions`);
  reportGrowth(samples);
  for (const [phase, all] of Object.entries(tasks)) {
    const longest = (/** @type {keyof Task} */ clock) => all.reduce((most, task) => Math.max(most, task[clock]), 0);
    const times = `${longest('cpuMs').toFixed(0)} ms of CPU time (${longest('wallMs').toFixed(0)} ms by the clock)`;
    // A software adapter takes the cores away from the page, which a GPU does not.
    const met = longest(adapter?.software ? 'cpuMs' : 'wallMs') <= TARGET.taskMs;
    report(`longest main-thread task while ${phase}: ${times}`, met);
  }
} finally {
  await rm(dirname(folder), { recursive: true, force: true });
}
