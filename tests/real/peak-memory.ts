// The resident memory of the processes that this one started, from Linux's /proc.
import { readdirSync, readFileSync } from 'node:fs';
import { onTestFinished } from 'vitest';

function descendants(pid) {
  try {
    const lists = readdirSync(`/proc/${pid}/task`).map((id) =>
      readFileSync(`/proc/${pid}/task/${id}/children`, 'utf8'),
    );
    const children = lists.join(' ').match(/\d+/g) ?? [];
    return children.flatMap((child) => {
      const status = readFileSync(`/proc/${child}/status`, 'utf8');
      const bytes = (field) => 1024 * Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1] ?? 0);
      const kind = /--type=([\w-]+)/.exec(readFileSync(`/proc/${child}/cmdline`, 'utf8'))?.[1] ?? 'main';
      return [{ kind, now: bytes('VmRSS'), peak: bytes('VmHWM') }, ...descendants(child)];
    });
  } catch {
    // A process ended as it was read.
    return [];
  }
}

/** Kept up to date while the test runs: the kernel's own peak for each kind of process, and the highest sum seen. */
export function peakMemory(): Record<string, number> {
  const peaks = { together: 0 };
  const timer = setInterval(() => {
    const processes = descendants(process.pid);
    for (const { kind, peak } of processes) peaks[kind] = Math.max(peaks[kind] ?? 0, peak);
    peaks.together = Math.max(
      peaks.together,
      processes.reduce((total, { now }) => total + now, 0),
    );
  }, 250);
  onTestFinished(() => clearInterval(timer));
  return peaks;
}
