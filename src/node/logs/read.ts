import { messageOf, SeadError } from '../../common/errors.js';
import { fileFault } from '../files/text.js';
import { type LogFile, logFiles } from './files.js';
import { settleLabels } from './labels.js';
import { type ReadRun, readLog } from './log.js';
import { SideFile } from './side-file.js';
import { type RawLog, splitFile } from './split.js';
import type { Trajectory } from './trajectory.js';

export interface ReadOptions {
  /** A side file. An entry of it that matches nothing is found only after the last log. */
  labels?: string;
  /** Hears of each broken or unknown log, and the rest is read. Without it, the first such log throws. */
  onSkip?: (fault: SeadError) => void;
  /** Hears what else was left out, such as the files of a folder that are not JSON. Show it to the user. */
  onNote?: (text: string) => void;
  /** Files and folders that are no input, such as the caller's own output. */
  exclude?: readonly string[];
}

interface Placed {
  log: RawLog | SeadError;
  /** Counts from 1, in a file of several logs. Unlike a line's number, it does not change with blank lines. */
  place?: number;
}

async function* placedLogs(path: string): AsyncIterable<Placed> {
  let first: Placed['log'] | undefined;
  let count = 0;
  try {
    for await (const log of splitFile(path)) {
      if (++count === 1) first = log;
      if (count === 2 && first) yield { log: first, place: 1 };
      if (count > 1) yield { log, place: count };
    }
    if (count === 1 && first) yield { log: first };
  } catch (error) {
    if (!(error instanceof SeadError)) throw error;
    if (count === 1 && first) yield { log: first, place: 1 };
    yield { log: error };
  }
}

function runsIn(path: string, { log, place }: Placed): ReadRun[] | SeadError {
  try {
    return log instanceof SeadError ? log : readLog(path, log, place);
  } catch (error) {
    return error as SeadError;
  }
}

async function* readFile(file: LogFile, ids: Set<string>, side?: SideFile): AsyncIterable<Trajectory | SeadError> {
  const { path } = file;
  const ofFile = side?.ofFile(path) ?? [];
  for await (const placed of placedLogs(path)) {
    const runs = runsIn(path, placed);
    if (runs instanceof SeadError) {
      yield runs;
      continue;
    }
    const { line, lines } = placed.log as RawLog;
    const source = `${path === '-' ? 'stdin' : path}${placed.place && !lines ? `:${line}` : ''}`;
    for (const { name, ownId: logsId, labels, ...run } of runs) {
      const part = runs.length > 1 && name ? `#${name}` : '';
      const suffix = `${placed.place ? `#${placed.place}` : ''}${part}`;
      const ownId = logsId && logsId + part;
      let id = ownId && !ids.has(ownId) ? ownId : file.name + suffix;
      while (ids.has(id)) id += "'";
      ids.add(id);
      // A subagent's calls are not the ones that the log's closure counts.
      const inherited = [labels, ...ofFile].map(({ domain, ...rest }) => ({
        ...(domain && { domain }),
        ...(part && run.format !== 'audit' ? {} : rest),
      }));
      const layers = [...inherited, ...(side?.ofRun(path, suffix, ownId) ?? [])];
      let settled: ReturnType<typeof settleLabels> | SeadError;
      try {
        settled = settleLabels(layers, run.steps.length);
      } catch (error) {
        settled = fileFault(path, `${id}: ${messageOf(error)}`, line);
      }
      yield settled instanceof SeadError ? settled : { id, source, ...settled, ...run };
    }
  }
}

/** Streams the runs in files, folders or `-`, always in the same order. */
export async function* readLogs(paths: readonly string[], options: ReadOptions = {}): AsyncIterable<Trajectory> {
  const { labels, onSkip, onNote, exclude = [] } = options;
  const side = labels === undefined ? undefined : await SideFile.read(labels);
  if (side?.unusedFields.size) onNote?.(`Not used from ${labels}: ${[...side.unusedFields].join(', ')}`);
  const ids = new Set<string>();
  const onIgnore = (path: string, reason: string): void => onNote?.(`Not read (${reason}): ${path}`);
  let skipped = false;
  for await (const file of logFiles(paths, labels === undefined ? exclude : [...exclude, labels], onIgnore)) {
    for await (const found of file instanceof SeadError ? [file] : readFile(file, ids, side)) {
      if (!(found instanceof SeadError)) yield found;
      else if (onSkip) onSkip(found);
      else throw found;
      skipped ||= found instanceof SeadError;
    }
  }
  // The entry may be that of a log that could not be read.
  const unmatched = side?.unmatched();
  if (unmatched && skipped) onNote?.(unmatched.message);
  else if (unmatched) throw unmatched;
}
