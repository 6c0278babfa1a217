// The items of OpenAI's Agents SDK, and those of the Responses API, which differ mostly in spelling.
import * as z from 'zod/mini';
import { isObject } from '../common/json.js';
import { validate } from '../common/validate.js';
import { agentTurn, content, parts, textOf, toolResult } from './chat.js';
import type { ChatMessage } from './openai-chat.js';

const text = z.nullish(z.string());
const items = z.array(z.looseObject({ type: text, id: text, callId: text, call_id: text, name: text }));
const message = z.object({ role: z.enum(['system', 'developer', 'user', 'assistant']), content });
const functionCall = z.object({ name: z.string().check(z.minLength(1)), namespace: text });

const read = <T>(schema: z.ZodMiniType<T>, value: unknown): T =>
  validate(schema, value, 'OpenAI items', 'invalid_input');

/** The name that the model knows a function by. */
export function qualifiedName(call: unknown): string {
  const { name, namespace } = read(functionCall, call);
  return namespace && namespace !== name ? `${namespace}.${name}` : name;
}

function outputOf(output: unknown): unknown {
  const listed = z.safeParse(parts, isObject(output) ? [output] : output);
  return listed.success ? textOf(listed.data) : output;
}

/** Each kind of hosted tool has fields of its own, such as `code` or `queries`. */
export function hostedArguments(call: Readonly<Record<string, unknown>>): unknown {
  const given = call.arguments ?? call.args ?? call.action ?? call.actions ?? call.operation ?? call.input;
  const isAbout = /^(type|id|call_?id|name|namespace|status|error|outputs?|results?|providerData)$/i;
  return given ?? Object.fromEntries(Object.entries(call).filter(([key]) => !isAbout.test(key)));
}

export function chatFromOpenAiItems(given: unknown): ChatMessage[] {
  return read(items, given).flatMap((item) => {
    const type = item.type ?? 'message';
    const id = item.callId ?? item.call_id ?? item.id;
    if (type === 'message') {
      const { role, content } = read(message, item);
      return { role, content: textOf(content) };
    }
    if (/_(output|result)$/.test(type)) return toolResult(id, outputOf(item.output ?? item.tools));
    // Thoughts and compacted history are sealed.
    if (!type.endsWith('_call')) return [];
    const name = type === 'function_call' ? qualifiedName(item) : item.name || type;
    const call = agentTurn('', [{ id, name, arguments: hostedArguments(item) }]);
    // A hosted tool's item holds its result too.
    const output = item.output ? outputOf(item.output) : (item.outputs ?? item.results);
    return output ? [call, toolResult(id, output)] : call;
  });
}
