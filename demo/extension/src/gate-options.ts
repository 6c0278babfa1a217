import type { GateOptions } from 'sead';
import { parse } from 'yaml';
import { parsePolicy } from '../../../src/gate/policy/schema.js';
import type { Settings } from './settings.js';

/** All but the model. Throws if the rules cannot be read. */
export function gateOptions({ policy, seconds, maxSteps }: Settings): GateOptions {
  return { policy: parsePolicy(parse(policy) ?? {}, 'Rules'), timeoutMs: seconds * 1000, maxSteps };
}
