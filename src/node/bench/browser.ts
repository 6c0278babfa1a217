// The whole benchmark inside a page of Chromium, so that no token is relayed to Node while the clock runs.
import type * as Library from '../../bench/page.js';
import { type Failure, messageOf, SeadError } from '../../common/errors.js';
import type { Outcome } from '../../engines/worker/protocol.js';
import { findModel } from '../../models/find.js';
import { MANIFEST } from '../../models/manifest.js';
import { checkInBrowser } from '../browser/model.js';
import { openTab } from '../browser/tab.js';
import { nodeLibrary } from '../models/library.js';

type Listener = 'onProgress' | 'onSample';

async function benchInPage(options: Library.BenchOptions): Promise<Outcome<Library.BenchResult>> {
  const { bench }: typeof Library = await import(new URL('sead-bench.js', location.href).href);
  const { onProgress, onSample } = globalThis as Pick<Library.BenchOptions, Listener>;
  try {
    return { ok: true, value: await bench({ ...options, onProgress, onSample }) };
  } catch (error) {
    const { code = 'internal', message } = error as Failure;
    return { ok: false, error: { code, message } };
  }
}

/** The weights come from Node's own store, into a new profile. */
export async function benchInBrowser(options: Library.BenchOptions & { model: string }): Promise<Library.BenchResult> {
  const { onProgress = () => {}, onSample = () => {}, onLevel: _, ...settings } = options;
  const { error } = await checkInBrowser(options.model, options.modelOptions ?? {});
  if (error) throw new SeadError(error.code, error.message);
  const found = await findModel(options.model, nodeLibrary());
  const { directory = '', manifest } = await found.obtain({ onProgress });
  const { page, share, close } = await openTab();
  try {
    await page.exposeFunction('onProgress', onProgress);
    await page.exposeFunction('onSample', onSample);
    const model = share(directory, [MANIFEST, ...Object.keys(manifest.files)]);
    const system = { ...options.system, runtime: `Chromium ${page.context().browser()?.version() ?? ''}`.trim() };
    const outcome = await page.evaluate(benchInPage, { ...settings, model, system }).catch((cause) => {
      throw new SeadError('engine_failed', `Chromium failed: ${messageOf(cause).split('\n')[0]}`, { cause });
    });
    if (outcome.ok) return outcome.value;
    throw new SeadError(outcome.error.code, outcome.error.message);
  } finally {
    await close();
  }
}
