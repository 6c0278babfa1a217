// The service worker holds nothing, and may sleep at any time.
import { connectGate } from 'sead/extension';
import * as z from 'zod/mini';
import { OFFSCREEN } from './news.js';
import { readSettings } from './settings.js';
import { injectIntoEnabled } from './sites.js';

const request = z.union([z.strictObject({ type: z.literal('scope') }), z.strictObject({ waiting: z.int() })]);

connectGate({ offscreen: OFFSCREEN });
void chrome.sidePanel.setPanelBehavior({ openPanelOnActionClick: true });
void chrome.action.setBadgeBackgroundColor({ color: '#bb252c' });

chrome.runtime.onInstalled.addListener(async ({ reason }) => {
  // An update clears what was registered.
  await injectIntoEnabled();
  const isReadable = await readSettings().then(Boolean, () => false);
  if (reason === 'install' || !isReadable) await chrome.runtime.openOptionsPage();
});

chrome.runtime.onMessage.addListener((message, { origin = 'null' }, respond) => {
  const { data } = z.safeParse(request, message);
  if (data && 'waiting' in data && origin === location.origin) {
    void chrome.action.setBadgeText({ text: data.waiting > 0 ? String(data.waiting) : '' });
  }
  if (!data || 'waiting' in data) return undefined;
  readSettings().then(
    ({ sites }) => respond(sites[origin]),
    () => respond(),
  );
  return true;
});
