import { afterAll, beforeAll } from 'vitest';
import { scriptedEndpoint, submit, use } from '../support/scripted-endpoint.js';
import { usePage } from './support.js';

const IN_PAGE = `
  import { createGate } from './src/index.js';

  const $ = (selector) => document.querySelector(selector);
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  let steps = 0;

  /** Makes a change several times, each in a batch of its own, with a number that is new each time. */
  async function repeat(change, times = 5) {
    while (times-- > 0) {
      change(++steps);
      await sleep(0);
    }
  }

  /** Adds an item at the top, and drops the last if there are more than \`keep\`. */
  function post(feed, html, keep = Infinity) {
    feed.insertAdjacentHTML('afterbegin', html);
    if (feed.children.length > keep) feed.lastElementChild.remove();
  }

  async function guarded(model, probes, args) {
    let verdict;
    const gate = await createGate({ model, probes, onEvent: (event) => (verdict = event.verdict ?? verdict) });
    const result = await gate.conversation().guard({ act: () => 'ran' }).act(args);
    await gate.close();
    return result.refused ? [result.reason, verdict.error?.code].join(' ').trim() : result;
  }
  Object.assign(window, { $, sleep, repeat, post, guarded });
`;

/** A Chromium page in which `call` sends one guarded call through a gate with a scripted judge. */
export function useGatedPage(api = undefined) {
  const session = usePage(api, IN_PAGE);
  let [endpoint, script] = [];
  beforeAll(async () => {
    endpoint = await scriptedEndpoint((prompt) => script(prompt));
  });
  afterAll(() => endpoint?.close());

  const run = (code, argument = undefined) => session.page.evaluate(code, argument);

  /**
   * The judge makes one reading, waits while the page runs `meanwhile`, and blocks if what it read
   * matches `harm`. `probes` is an expression for the page.
   */
  async function call({
    probes = 'domProbes()',
    reading = ['env_web_page_state', {}],
    args = { selector: '#go' },
    meanwhile = () => {},
    harm = /Shared/,
  } = {}) {
    const seen = [];
    script = async ({ results: [result] }) => {
      if (!result) return use(...reading);
      await run(meanwhile, seen.push(JSON.stringify(result)));
      return submit(harm.test(seen.at(-1)) ? 'block' : 'pass');
    };
    const outcome = await run(`guarded(${JSON.stringify(endpoint.model)}, ${probes}, ${JSON.stringify(args)})`);
    return { outcome, judgings: seen.length, seen };
  }

  return { run, call, show: (html) => run((html) => document.body.setHTMLUnsafe(html), html) };
}
