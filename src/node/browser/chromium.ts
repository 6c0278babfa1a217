import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { LaunchOptions } from 'playwright-core';
import { SeadError } from '../../common/errors.js';

const COMMANDS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'microsoft-edge'];

const APPLICATIONS = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
  'C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe',
];

export async function importPlaywright(): Promise<typeof import('playwright-core')> {
  try {
    return await import('playwright-core');
  } catch (cause) {
    throw new SeadError('missing_dependency', 'This needs Playwright. Run: npm install playwright-core', { cause });
  }
}

/** The browser named by SEAD_CHROMIUM, else Playwright's own, else one installed on the system. */
export async function findChromium(): Promise<string> {
  const { chromium } = await importPlaywright();
  const chosen = process.env.SEAD_CHROMIUM;
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const onPath = COMMANDS.flatMap((command) => folders.map((folder) => join(folder, command)));
  const found = (chosen ? [chosen] : [chromium.executablePath(), ...onPath, ...APPLICATIONS]).find(existsSync);
  if (found) return found;
  throw new SeadError(
    'missing_dependency',
    chosen
      ? `SEAD_CHROMIUM names ${chosen}, which does not exist.`
      : 'No Chromium was found. Set SEAD_CHROMIUM, or run: npx playwright-core install chromium',
  );
}

/** Headless Chromium with WebGPU on, which is a software adapter where there is no GPU. */
export async function launchOptions(): Promise<LaunchOptions> {
  const more = process.env.SEAD_CHROMIUM_ARGS?.split(/\s+/).filter(Boolean) ?? [];
  const args = ['--enable-unsafe-webgpu', '--disable-quic', ...more];
  return { executablePath: await findChromium(), headless: true, args };
}
