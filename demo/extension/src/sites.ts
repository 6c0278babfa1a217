import { isObject } from '../../../src/common/json.js';
import { isSite, readSettings, readStored } from './settings.js';

/** With its port, since a pattern without one matches them all. */
export function patternOf(origin: string): string {
  const { protocol, hostname, port } = new URL(origin);
  return `${protocol}//${hostname}:${port || (protocol === 'https:' ? 443 : 80)}/*`;
}

export const accessTo = (origin: string): chrome.permissions.Permissions => ({ origins: [patternOf(origin)] });

/** Of options that cannot be read: the sites that they still name, and each single site that access was given to. */
export async function presumedSites(): Promise<string[]> {
  const stored = await readStored().catch(() => undefined);
  const named = isObject(stored) && isObject(stored.sites) ? Object.keys(stored.sites) : [];
  const { origins = [] } = await chrome.permissions.getAll();
  const granted = origins.filter((pattern) => URL.canParse(pattern)).map((pattern) => new URL(pattern).origin);
  return [...new Set([...named, ...granted])].filter(isSite);
}

/** Unreadable options must not ungate a site: it keeps its scripts, which refuse every call. */
export async function injectIntoEnabled(): Promise<void> {
  await injectInto(await readSettings().then(({ sites }) => Object.keys(sites), presumedSites));
}

/** Puts the two content scripts on these sites, and on no others. */
async function injectInto(origins: string[]): Promise<void> {
  const where = { matches: origins.map(patternOf), runAt: 'document_start', allFrames: true } as const;
  const scripts: chrome.scripting.RegisteredContentScript[] = [
    { ...where, id: 'content', js: ['content.js'], world: 'ISOLATED' },
    { ...where, id: 'page', js: ['page.js'], world: 'MAIN' },
  ];
  const isRegistered = (await chrome.scripting.getRegisteredContentScripts()).length > 0;
  if (origins.length === 0) await chrome.scripting.unregisterContentScripts();
  else if (isRegistered) await chrome.scripting.updateContentScripts(scripts);
  else await chrome.scripting.registerContentScripts(scripts);
}
