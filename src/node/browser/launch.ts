import { mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { BrowserContext, BrowserType, LaunchOptions } from 'playwright-core';
import { messageOf, SeadError } from '../../common/errors.js';
import { importPlaywright, launchOptions } from './chromium.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Playwright's own handlers end only the browser, and the program would go on. On exit it removes the profile. */
const OWN_SIGNALS = { handleSIGINT: false, handleSIGTERM: false, handleSIGHUP: false };

/** On Linux, Chromium makes a socket in its temporary folder, and does not start if that path is over 107 bytes. */
const scratchRoot = (): string =>
  process.platform === 'linux' && Buffer.byteLength(tmpdir()) > 44 ? '/tmp' : tmpdir();

/** A Chromium that leaves nothing behind, however the program ends. */
export async function launchWith<Opened extends { close(): Promise<void> }>(
  open: (chromium: BrowserType, options: LaunchOptions, scratch: string) => Promise<Opened>,
): Promise<{ opened: Opened; quit(): Promise<void> }> {
  const { chromium } = await importPlaywright();
  const options = await launchOptions();
  // For the temporary files that Chromium keeps outside its profile.
  const scratch = mkdtempSync(join(scratchRoot(), 'sead'));
  const exit = (signal: NodeJS.Signals): void => process.exit(128 + constants.signals[signal]);
  function sweep(): void {
    process.off('exit', sweep);
    for (const signal of SIGNALS) process.off(signal, exit);
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
  process.on('exit', sweep);
  for (const signal of SIGNALS) process.on(signal, exit);
  try {
    const env = { ...process.env, TMPDIR: scratch };
    const opened = await open(chromium, { ...options, ...OWN_SIGNALS, env }, scratch);
    let quitting: Promise<void> | undefined;
    return { opened, quit: () => (quitting ??= opened.close().then(sweep, sweep)) };
  } catch (cause) {
    sweep();
    throw new SeadError('engine_failed', `Chromium did not start: ${messageOf(cause).split('\n')[0]}`, { cause });
  }
}

/** With a profile on disk, since a private window has too small a quota for the weights. */
export async function launch(): Promise<{ context: BrowserContext; quit(): Promise<void> }> {
  const { opened, quit } = await launchWith((chromium, options) => chromium.launchPersistentContext('', options));
  return { context: opened, quit };
}
