// What `sead bench` does. It holds the workload, so other commands do not load it.
import { type BenchOptions, bench } from '../../bench/bench.js';
import { compare } from '../../bench/compare.js';
import { reportPage } from '../../bench/report.js';
import type { Sample } from '../../bench/run.js';
import { levelLine, plural, time } from '../../bench/table.js';
import { workloadOf } from '../../bench/workload.js';
import { SeadError } from '../../common/errors.js';
import type { BenchFlags } from '../cli/bench.js';
import { EXIT } from '../cli/exit.js';
import { modelChoice } from '../cli/gate-flags.js';
import { endProgress, note, printJson, progressPrinter } from '../cli/terminal.js';
import { readText } from '../files/text.js';
import { benchInBrowser } from './browser.js';
import { readRuns, saver } from './files.js';
import { printComparison } from './print.js';
import { nodeSystem } from './system.js';

/** The model card's. */
const CONCURRENCY = [1, 8, 64, 128];

function samplePrinter(total: number): (sample: Sample) => void {
  let done = 0;
  return ({ error, decision, decisionMs, probes }) => {
    const outcome = error ? error.message : `${decision} after ${time(decisionMs ?? 0)}, ${plural(probes, 'probe')}`;
    note(`Call ${++done} of ${total}: ${outcome}`);
  };
}

function assertFitting(flags: BenchFlags): void {
  const isLocal = flags.endpoint === undefined;
  const misplaced = (isLocal ? (['concurrency', 'requests'] as const) : (['browser', 'device'] as const)).find(
    (flag) => flags[flag],
  );
  const why = isLocal ? 'needs --endpoint' : 'is for a local model, and cannot be used with --endpoint';
  if (misplaced) throw new SeadError('invalid_options', `--${misplaced} ${why}.`);
}

export function benchOptions(flags: BenchFlags): BenchOptions {
  assertFitting(flags);
  const { device, contextTokens, replies, layout, timeoutMs, requests, concurrency = CONCURRENCY } = flags;
  const { conversations, calls } = workloadOf(flags).id;
  return {
    ...{ conversations, calls, replies, layout, timeoutMs, requests },
    model: modelChoice(flags),
    modelOptions: { device, contextTokens },
    concurrency: flags.loadTest ? concurrency : [],
    system: nodeSystem(),
    onProgress: progressPrinter(),
    onSample: samplePrinter(conversations * calls),
    onLevel: (level) => note(`Concurrency ${level.concurrency}: ${levelLine(level)}`),
  };
}

export async function runBench(flags: BenchFlags): Promise<void> {
  const prompt = flags.prompt === undefined ? undefined : (await readText(flags.prompt)).trim();
  const options = { ...benchOptions(flags), prompt };
  const save = flags.out === undefined ? undefined : await saver(flags.out, 'bench.json');
  if (flags.endpoint !== undefined && flags.model === undefined) {
    note('Asking for "sage-4b". Some servers answer with whatever model they hold: name it with --model.');
  }
  const result = await (flags.browser ? benchInBrowser({ ...options, model: String(options.model) }) : bench(options));
  endProgress();
  const comparison = compare([{ name: result.model.name, result }]);
  if (flags.json) {
    for (const caveat of comparison.caveats) note(caveat);
    printJson(result);
  } else printComparison(comparison);
  await save?.(`${JSON.stringify(result, null, 2)}\n`);
  if (result.summary.calls === 0) process.exitCode = EXIT.unavailable;
}

export async function runCompare(paths: string[], { json, out = '.' }: BenchFlags): Promise<void> {
  const comparison = compare(await readRuns(paths));
  const save = await saver(out, 'bench-compare.html');
  const runs = comparison.runs.map(({ name, result: { samples: _, ...result } }) => ({ name, ...result }));
  if (json) printJson({ ...comparison, runs });
  else printComparison(comparison);
  await save(reportPage(comparison));
}
