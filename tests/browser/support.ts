import { afterAll, onTestFinished } from 'vitest';
import { launchBrowser } from '../support/browser.js';
import { staticHost } from '../support/static.js';

/** A site with the built library. `profile()` gives a function that opens tabs which share one origin's storage. */
export async function site(mounts = {}) {
  const [host, browser] = await Promise.all([staticHost({ '/sead/': 'dist/browser', ...mounts }), launchBrowser()]);
  afterAll(() => Promise.all([browser.close(), host.close()]));
  async function profile() {
    const context = await browser.newContext();
    onTestFinished(() => context.close());
    return async (options, page = undefined) => {
      page ??= await context.newPage();
      await page.goto(host.url);
      await page.evaluate(`(async () => {
        Object.assign(globalThis, await import('/sead/index.js'));
        globalThis.ran = [];
        globalThis.events = [];
        globalThis.gate = await createGate({ onEvent: (event) => events.push(event), ${options} });
        globalThis.chat = gate.conversation();
        globalThis.call = (tool, args, work = () => 'done') =>
          chat.run({ tool, arguments: args }, () => ran.push(tool) && work());
      })()`);
      return page;
    };
  }
  return { host, profile };
}
