import { html, render } from 'lit';
import { openDemo } from './demo.js';
import { messageOf } from './errors.js';
import { keepOffline, keepRuntimeOf } from './offline/register.js';
import { defineElements } from './ui/elements.js';
import { page } from './ui/page.js';

try {
  const demo = await openDemo(location.search);
  defineElements();
  render(page(demo), document.body);
  keepOffline();
  keepRuntimeOf(demo.judge);
} catch (error) {
  const message = `The demo could not start. It needs IndexedDB, which this browser may be blocking. ${messageOf(error)}`;
  render(html`<p class="fault" role="alert">${message}</p>`, document.body);
}
