import { readFile } from 'node:fs/promises';

/** Ends the runtime, which comes before WebLLM's grammar engine and tokenizer. Those are 6 MB, and we have our own. */
const RUNTIME_END = /exports\.instantiate = instantiate;.*?^var (\S+) = requireLib\S*\(\);$/ms;
/** Addresses of hosted models, which a bundler cannot tell are unused. */
const MODEL_LIST = /^const prebuiltAppConfig = \{.*?^\};$/ms;

/**
 * Turns WebLLM into the runtime that it bundles and does not export. The runtime's own package lags behind it, and a
 * prebuilt model library goes with the version inside WebLLM.
 * @type {import('esbuild').Plugin}
 */
export const webllmRuntime = {
  name: 'webllm-runtime',
  setup(bundler) {
    bundler.onLoad({ filter: /@mlc-ai.web-llm.lib.index\.js$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      const end = RUNTIME_END.exec(source);
      if (!end) throw new Error("This version of WebLLM bundles its runtime in a way that we don't know.");
      const runtime = source.slice(0, end.index + end[0].length).replace(MODEL_LIST, '');
      return { contents: `${runtime}\nexport default ${end[1]};` };
    });
  },
};
