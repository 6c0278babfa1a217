/** With its port, since a pattern without one matches them all. */
export function patternOf(origin: string): string {
  const { protocol, hostname, port } = new URL(origin);
  return `${protocol}//${hostname}:${port || (protocol === 'https:' ? 443 : 80)}/*`;
}

export const accessTo = (origin: string): chrome.permissions.Permissions => ({ origins: [patternOf(origin)] });

/** Puts the two content scripts on these sites, and on no others. */
export async function injectInto(origins: string[]): Promise<void> {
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
