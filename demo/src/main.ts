import { html, render } from 'lit';
import { openDemo } from './demo.js';
import { messageOf } from './errors.js';
import { keepOffline, keepRuntime } from './offline/register.js';
import { defineElements } from './ui/elements.js';
import { page } from './ui/page.js';

try {
  const demo = await openDemo(location.search);
  defineElements();
  render(page(demo), document.body);
  keepOffline();
  demo.judge.state.subscribe(() => {
    const state = demo.judge.state.value;
    if (state.stage === 'ready' && state.info.device !== 'remote') keepRuntime(state.info);
  });
} catch (error) {
  const message = `The demo could not start. It needs IndexedDB, which this browser may be blocking. ${messageOf(error)}`;
  render(html`<p class="fault" role="alert">${message}</p>`, document.body);
}
