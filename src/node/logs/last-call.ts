import { messageOf } from '../../common/errors.js';
import { isList, isObject, type Json } from '../../common/json.js';
import type { ToolCall } from '../../gate/pending-call.js';
import { type ChatMessage, fromOpenAiChat } from '../../messages/openai-chat.js';
import { readJsonValues } from '../files/json.js';
import { fileFault } from '../files/text.js';

export interface LastCall {
  call: ToolCall;
  /** Up to the message that holds the call. */
  messages: ChatMessage[];
  /** How many logs the file holds. */
  logs: number;
}

function lastCallIn(messages: readonly Json[]): Omit<LastCall, 'logs'> | undefined {
  fromOpenAiChat(messages);
  for (let index = messages.length - 1; index >= 0; index--) {
    const entry = fromOpenAiChat([messages[index]]).at(-1);
    if (entry?.kind !== 'call') continue;
    const before = messages.slice(0, index + 1) as unknown as ChatMessage[];
    return { call: { tool: entry.tool, arguments: entry.arguments }, messages: before };
  }
  return undefined;
}

/** The last tool call in a file of OpenAI chat logs. The whole file has to be readable. */
export async function readLastCall(path: string): Promise<LastCall> {
  let found: Omit<LastCall, 'logs'> | undefined;
  let logs = 0;
  const take = (messages: readonly Json[], line: number | undefined): void => {
    logs++;
    try {
      found = lastCallIn(messages) ?? found;
    } catch (error) {
      throw fileFault(path, messageOf(error), line);
    }
  };
  const oneMessageALine: Json[] = [];
  for await (const { value, line } of readJsonValues(path)) {
    const isBatch = isList(value) && value.length > 0 && value.every((item) => isObject(item) && 'messages' in item);
    for (const log of isBatch ? value : [value]) {
      const messages = isObject(log) ? (log.messages as Json | undefined) : log;
      if (isList(messages)) take(messages, line);
      else if (isObject(log) && 'role' in log) oneMessageALine.push(log);
      else throw fileFault(path, 'expected a list of OpenAI chat messages, or an object with "messages"', line);
    }
  }
  if (oneMessageALine.length > 0 && logs > 0) throw fileFault(path, 'it mixes whole logs and single messages');
  if (oneMessageALine.length > 0) take(oneMessageALine, undefined);
  if (!found) throw fileFault(path, 'it holds no tool call');
  return { ...found, logs };
}
