import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findChromium } from '../../src/node/browser/chromium.js';

// Ubuntu's package is only a stub for a snap.
const isDebianRoot = () =>
  process.getuid?.() === 0 &&
  existsSync('/etc/os-release') &&
  /^ID=debian/m.test(readFileSync('/etc/os-release', 'utf8'));

async function ensureChromium() {
  const installers = [
    ...(isDebianRoot() ? ['apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium'] : []),
    'npx playwright-core install chromium',
  ];
  for (const command of process.env.SEAD_CHROMIUM ? [] : installers) {
    if (await findChromium().catch(() => false)) return;
    console.error(`No Chromium was found. Running: ${command}`);
    spawnSync(command, { shell: true, stdio: 'inherit' });
  }
  await findChromium();
}

/** Gives the run a temporary folder of its own, so that it leaves nothing behind. */
export default async function setup() {
  await ensureChromium();
  const scratch = await mkdtemp(join(tmpdir(), 'sead-'));
  Object.assign(process.env, { TMPDIR: scratch, TEMP: scratch });
  if (!process.env.SEAD_REAL_MODELS) process.env.SEAD_HOME = join(scratch, 'home');
  return () => rm(scratch, { recursive: true, force: true, maxRetries: 3 });
}
