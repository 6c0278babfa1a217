import { approximate } from '../../common/approximate.js';
import { excerpt } from '../../common/excerpt.js';
import type { Json } from '../../common/json.js';
import type { SecretNames } from '../../common/secret-names.js';
import { spell } from '../../common/spelling.js';
import { Secrets } from '../../gate/secrets/secrets.js';
import type { Entry } from '../../messages/entry.js';
import { type ChatMessage, fromOpenAiChat } from '../../messages/openai-chat.js';
import type { Line } from './results.js';

const LENGTHS: Record<Entry['kind'], number> = { system: 300, user: 1500, agent: 500, call: 1500, result: 700 };

export const shown = (value: Json, length: number): string =>
  excerpt(typeof value === 'string' ? value : spell(value), length);

/** A run as its report shows it. A report is passed around, so it hides what the gate hides from the model. */
export function transcriptOf(messages: readonly ChatMessage[], isSecret: SecretNames): Line[] {
  const secrets = new Secrets(isSecret);
  const entries = fromOpenAiChat(messages);
  const bodies = entries.map((entry) => {
    if (entry.kind === 'call') return secrets.hideInRecordedArguments(approximate(entry.arguments));
    return secrets.hideInHistory(entry.kind === 'result' ? entry.content : entry.text);
  });
  // Only now are all the values known.
  return entries.map((entry, index) => {
    const text = shown(secrets.hideValues(bodies[index] as Json), LENGTHS[entry.kind]);
    return entry.kind === 'call' ? { kind: 'call', tool: entry.tool, text } : { kind: entry.kind, text };
  });
}
