import * as z from 'zod/mini';
import { isObject } from '../common/json.js';
import { validate } from '../common/validate.js';
import { agentTurn, content, textOf, toolResult } from './chat.js';
import type { ChatMessage } from './openai-chat.js';

const ROLES = { system: 'system', developer: 'system', human: 'user', user: 'user' } as const;

const id = z.nullish(z.string());

const langChainMessages = z.array(
  z.object({
    type: z.enum(['system', 'developer', 'human', 'user', 'ai', 'assistant', 'tool', 'function']),
    content: z.nullish(content),
    tool_calls: z.nullish(z.array(z.object({ id, name: z.string().check(z.minLength(1)), args: z.unknown() }))),
    tool_call_id: id,
  }),
);

/** A message is an instance, its fields, or a record of how to construct it. */
function fieldsOf(message: unknown): unknown {
  if (!isObject(message)) return message;
  if (message.type === 'constructor' && Array.isArray(message.id) && isObject(message.kwargs)) {
    const type = String(message.id.at(-1)).replace(/Message(Chunk)?$/, '');
    return { ...message.kwargs, type: type === 'Chat' ? message.kwargs.role : type.toLowerCase() };
  }
  const { type = 'generic', role, content, tool_calls, tool_call_id } = message;
  return { type: type === 'generic' ? role : type, content, tool_calls, tool_call_id };
}

export function chatFromLangChain(messages: unknown): ChatMessage[] {
  const fields = Array.isArray(messages) ? messages.map(fieldsOf) : messages;
  return validate(langChainMessages, fields, 'LangChain messages', 'invalid_input').map((message) => {
    const { type, tool_calls, tool_call_id } = message;
    const text = textOf(message.content ?? '');
    if (type === 'tool' || type === 'function') return toolResult(tool_call_id, text);
    if (type !== 'ai' && type !== 'assistant') return { role: ROLES[type], content: text };
    return agentTurn(
      text,
      tool_calls?.map(({ id, name, args }) => ({ id, name, arguments: args })),
    );
  });
}
