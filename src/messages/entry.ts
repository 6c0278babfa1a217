import type { Json } from '../common/json.js';

/** One thing that happened in a conversation, in no framework's format. */
export type Entry =
  | { kind: 'user' | 'agent' | 'system'; text: string }
  | CallEntry
  | { kind: 'result'; call: CallEntry | undefined; content: Json };

export interface CallEntry {
  kind: 'call';
  tool: string;
  arguments: Json;
}
