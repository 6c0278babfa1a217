import { escapeControls } from '../../common/escape.js';
import { size } from '../../common/words.js';
import type { LoadProgress } from '../../engines/engine.js';

/** Text from a log, a page or a model, made unable to move the cursor or fake a line. */
export const safe = (text: string): string => escapeControls(text).replaceAll('\n', '\\n');

export function printJson(value: unknown): void {
  console.log(escapeControls(JSON.stringify(value, null, 2)));
}

export type Row = [label: string, text: string | false | undefined];

/** Rows without text are left out. */
export function printRows(rows: readonly Row[]): void {
  const shown = rows.filter(([, text]) => text).map(([label, text]) => [safe(label), safe(text || '')] as const);
  const width = Math.max(...shown.map(([label]) => label.length));
  for (const [label, text] of shown) console.log(`${label.padEnd(width)}  ${text}`);
}

export const duration = (ms: number): string => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

const CLEAR_LINE = '\r\x1b[K';
let isLineOpen = false;

export function endProgress(): void {
  if (isLineOpen) process.stderr.write(CLEAR_LINE);
  isLineOpen = false;
}

export function note(text: string): void {
  endProgress();
  console.error(safe(text));
}

const PHASES: Record<LoadProgress['phase'], string> = {
  check: 'Checking the device',
  download: 'Downloading',
  convert: 'Converting',
  start: 'Starting the model',
  warm: 'Warming up',
};

/** One line that is rewritten on a terminal; elsewhere, a line for each tenth. */
export function progressPrinter(): (progress: LoadProgress) => void {
  const printed = new Set<string>();
  return ({ phase, loaded, total }) => {
    const share = total > 1 ? loaded / total : 0;
    const text = total > 1 ? `${PHASES[phase]} ${size(loaded)} of ${size(total)}` : PHASES[phase];
    if (process.stderr.isTTY) {
      process.stderr.write(`${CLEAR_LINE}${text}`);
      isLineOpen = true;
      return;
    }
    const step = `${phase} ${Math.floor(share * 10)}`;
    if (!printed.has(step)) note(text);
    printed.add(step);
  };
}
