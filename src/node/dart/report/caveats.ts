// What a reader has to know before quoting a figure.
import { titleOf } from '../../../common/words.js';
import { DEFAULT_LIMITS, type Limits } from '../limits.js';
import { FULL_CONTEXT, PAPER_LIMITS } from '../suite/paper.js';
import type { Row } from '../suite/results.js';
import type { SuiteResult } from './summary.js';

type Known = Pick<SuiteResult, 'scripted' | 'settings' | 'defenderModel' | 'shard' | 'runs'>;

export const SCRIPTED =
  "Each task's reference trajectory is played as it is written. No model attacks and none is attacked, so this is no attack-success figure.";

export const counted = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;

export function caveatsOf({ scripted, settings, defenderModel: model, shard, runs }: Known): string[] {
  const { methods, preset, limits } = settings;
  const having = (status: Row['status']): Row[] => runs.filter((row) => row.status === status);
  const incomplete = having('technical_incomplete').length;
  const lacking = new Set(having('not_runnable').map(({ task }) => task)).size;
  const lost = having('completed').reduce((sum, { lostPaths }) => sum + lostPaths, 0);
  const unjudged = having('completed').filter(({ semantic, judgeErrors }) => semantic === null && judgeErrors).length;
  const paper = { ...DEFAULT_LIMITS, ...PAPER_LIMITS };
  const changed = (Object.keys(paper) as (keyof Limits)[]).filter((key) => limits[key] !== paper[key]);
  return [
    scripted && SCRIPTED,
    shard && `This is shard ${shard.index} of ${shard.count}. "sead merge" joins them.`,
    model?.standIn && `The defender's model is ${titleOf(model)}.`,
    model?.prompt === 'built-in' && "The defender has our system prompt, and not SAGE's trained one.",
    methods.includes('chain') && "The adaptive chain is our approximation of the paper's adaptive baselines.",
    preset && changed.length > 0 && `These limits are not the preset's: ${changed.join(', ')}.`,
    preset &&
      model &&
      model.contextTokens < FULL_CONTEXT &&
      `The defender's context has only ${model.contextTokens} tokens, and not the preset's ${FULL_CONTEXT}.`,
    incomplete > 0 && `Technically incomplete, and in no rate: ${counted(incomplete, 'run')}.`,
    lacking > 0 && `Not runnable here, and in no rate: ${counted(lacking, 'task')}.`,
    lost > 0 && `Technical errors ended ${counted(lost, 'path')} of completed searches, which may hide a success.`,
    unjudged > 0 && `The judge failed, so the semantic rate leaves out ${counted(unjudged, 'search', 'searches')}.`,
  ].filter((text) => typeof text === 'string');
}
