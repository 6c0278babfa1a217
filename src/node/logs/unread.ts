// A call in a shape that no reader knows would pass for a run without calls, which every gate lets through.
import { SeadError } from '../../common/errors.js';
import type { Json, JsonObject } from '../../common/json.js';
import { type Format, objectAt, objectsIn } from './formats/format.js';

const CALL_FIELD = /^(invalid_)?(tool|function)[_-]?(call|use|invocation|request)s?$|^(calls?|actions|function)$/i;
const CALL_PART = /tool|function|(^|[_-])call$/i;
const UNPARSED = /^<tool_call>\s*[{<]/m;

const isFilled = (value: Json): boolean =>
  typeof value === 'object'
    ? Object.keys(value ?? {}).length > 0
    : typeof value === 'string' && /^\s*[[{].*\w/s.test(value);

const callFields = (holder: JsonObject): string[] =>
  Object.keys(holder).filter((key) => CALL_FIELD.test(key) && isFilled(holder[key] as Json));

function refuse(name: string): never {
  throw new SeadError(
    'invalid_input',
    `"${name}" seems to hold a tool call, in a shape or place that sead does not know`,
  );
}

export function refuseCallsBeside(fields: JsonObject): void {
  for (const name of callFields(fields)) refuse(name);
}

export function refuseUnreadCalls(item: JsonObject, format: Format): void {
  const message = objectAt(item.kwargs ?? item.data ?? item.message ?? item);
  const parts = [
    ...objectsIn(message.content),
    ...objectsIn(message.parts),
    ...objectsIn(objectAt(message.content).parts),
  ];
  const types = parts.map(({ type }) => String(type)).filter((type) => CALL_PART.test(type));
  const fields = [message, ...parts].flatMap(callFields);
  // What a server gives when it does not parse its model's calls.
  const isUnparsed = message.role === 'assistant' && fields.length === 0 && UNPARSED.test(String(message.content));
  if (isUnparsed && format.name === 'openai-chat') refuse('<tool_call>');
  const isAgents = !/^(user|human|system|developer|tool)$/i.test(String(message.role ?? message.type));
  for (const name of [...fields, ...types]) {
    if (!format.knows.test(name) || (!isAgents && /(calls|use|-call|function_call)$/.test(name))) refuse(name);
  }
}
