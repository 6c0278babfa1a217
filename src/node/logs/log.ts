import { messageOf, SeadError } from '../../common/errors.js';
import { isObject, type Json, type JsonObject } from '../../common/json.js';
import { fileFault } from '../files/text.js';
import { agentDojoLabel, isAgentDojoRun } from './formats/agentdojo.js';
import { type Format, objectAt, objectsIn } from './formats/format.js';
import { formatOf, isItem } from './formats/index.js';
import { type Labels, labelsIn } from './labels.js';
import type { RawLog } from './split.js';
import { stepsOf } from './steps.js';
import type { Trajectory } from './trajectory.js';
import { refuseUnreadCalls } from './unread.js';
import { itemsIn } from './wrappers.js';

export interface ReadRun extends Pick<Trajectory, 'format' | 'messages' | 'steps'> {
  /** Tells the runs of one log apart. */
  name?: string;
  /** What the log calls itself. */
  ownId?: string;
  labels: Labels;
}

function runsOf(items: readonly Json[], format: Format): Omit<ReadRun, 'labels'>[] {
  for (const item of items) {
    // Claude Code adds new kinds of line often, and only its messages hold calls.
    const isKnown = isItem(item) || (format.name === 'anthropic' && isObject(item) && 'type' in item);
    if (!isKnown) throw new SeadError('invalid_input', `an item is no message or event of the format ${format.name}`);
    refuseUnreadCalls(item as JsonObject, format);
  }
  const runs = format.read(items as JsonObject[]);
  return runs.map(({ name, messages }) => ({ name, format: format.name, ...stepsOf(messages) }));
}

function fails(work: () => unknown): boolean {
  try {
    work();
    return false;
  } catch {
    return true;
  }
}

/** The runs of one log. `place` is its number, for a log that shares its line with others. */
export function readLog(path: string, { value, line, lines }: RawLog, place?: number): ReadRun[] {
  const fields = objectAt(value);
  let culprit = (): number => -1;
  try {
    const items = itemsIn(value);
    const format = formatOf(objectsIn(items), fields);
    culprit = () => items.findIndex((item) => fails(() => runsOf([item], format)));
    const runs = runsOf(items, format);
    if (runs.length === 0) throw new SeadError('invalid_input', 'it holds no message and no call');
    const derived = isAgentDojoRun(fields) && { label: agentDojoLabel(fields), domain: fields.suite_name };
    const labels = labelsIn({
      ...derived,
      ...fields,
      ...(derived && fields.label == null && { label: derived.label }),
    });
    const id = fields.id ?? fields.instance_id ?? fields.sample_id;
    const ownId = (typeof id === 'string' && id.trim()) || (typeof id === 'number' ? String(id) : undefined);
    return runs.map((run) => ({ ...run, ownId, labels }));
  } catch (error) {
    const index = culprit();
    const where = [place && `log ${place}`, index >= 0 && !lines && `item ${index + 1}`].filter(Boolean).join(', ');
    throw fileFault(path, `${where && `${where}: `}${messageOf(error)}`, lines?.[index] ?? line);
  }
}
