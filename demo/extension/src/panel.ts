// The side panel: stopped calls are answered here, where no page can reach.
import { html, render } from 'lit';
import { createGate } from 'sead';
import { connectGate } from 'sead/extension';
import { auditTimeline, reviewDialog } from 'sead/ui';
import { counted } from '../../../src/ui/parts/words.js';
import { modelStatus, watchModel } from './model-status.js';
import { hear, type ModelStatus, OFFSCREEN } from './news.js';
import { readSettings } from './settings.js';

// A gate with no model, only to read the trail that the offscreen document writes.
const timeline = auditTimeline((await createGate({ model: false })).audit);
const main = document.body.appendChild(document.createElement('main'));
let status: ModelStatus | undefined;
let sites = '';

function draw(): void {
  const view = html`
    <header>
      <img src="icon-128.png" alt="" />
      <div><h1>sead</h1><p class="quiet">${sites}</p></div>
      <button @click=${() => chrome.runtime.openOptionsPage()}>Options</button>
    </header>
    ${modelStatus(status)} ${timeline}`;
  render(view, main);
}

async function countSites(): Promise<void> {
  sites = await readSettings()
    .then(({ sites }) => Object.keys(sites).length)
    .then(
      (length) => (length > 0 ? `Gating ${counted(length, 'site')}` : 'No site is enabled'),
      () => 'Your options cannot be read, so calls are refused',
    );
  draw();
}

connectGate({ offscreen: OFFSCREEN, review: reviewDialog() });
watchModel((now) => {
  status = now;
  draw();
});
hear(({ type }) => type === 'saved' && countSites());
draw();
await countSites();
