// In the isolated world of an enabled site: carries the page's messages to the host, which checks each, and answers
// the host's probes itself. The page sees neither what is read nor the way to the host.
import { PAGE_EVENT } from '../../../src/adapters/extension/messages.js';
import { dialHost, overChannel, type Wire } from '../../../src/adapters/extension/wire.js';
import { isObject } from '../../../src/common/json.js';
import { serveProbes } from '../../../src/probes/relay/index.js';
import type { ProbeScope } from './settings.js';
import { probesFor } from './site-probes.js';

async function bridge(page: Wire): Promise<void> {
  const scope: ProbeScope | undefined = await chrome.runtime.sendMessage({ type: 'scope' });
  if (!scope) throw new Error('This site is not enabled.');
  const probes = serveProbes(probesFor(location.origin, scope));
  const host = await dialHost();

  host.listen(async (message) => {
    if (!isObject(message)) return;
    if (message.type === 'probe') pass({ type: 'probed', id: message.id, reply: await probes(message.request) });
    else page.post(message);
    if (message.type === 'bye') page.close();
  });
  page.listen((message) => {
    if (!isObject(message) || message.type === 'probed' || message.type === 'bye') hangUp();
    else pass(message.type === 'open' ? { ...message, hasProbes: true } : message);
  });

  function pass(message: object): void {
    try {
      host.post(message);
    } catch {
      hangUp();
    }
  }
  function hangUp(): void {
    page.close();
    host.close();
  }
}

addEventListener(PAGE_EVENT, (event) => {
  const [port] = event instanceof MessageEvent ? event.ports : [];
  if (!port) return;
  event.preventDefault();
  const page = overChannel(port);
  bridge(page).catch(() => {
    const message = 'The sead extension no longer serves this page. Reload it.';
    page.post({ type: 'bye', error: { code: 'closed', message } });
    page.close();
  });
});
