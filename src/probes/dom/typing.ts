// Finds what a call is about to type into a secret field. Whatever is marked here is hidden from the
// judge, so a stray `selector: '#password'` on some other call must mark nothing.
import { isList, isObject, type Json, type JsonObject } from '../../common/json.js';
import type { ShownCall } from '../probe.js';
import { FIELD } from './kinds.js';
import type { Page } from './page.js';
import { byReference, byWords, ownersTargets, pointersIn } from './pointers.js';
import { isSecret } from './secret-fields.js';
import { focused, matches } from './tree.js';

const TYPING =
  /\b(type|fill|input|enter|paste|(send|press) (keys|sequentially)|(set|insert|write) (value|text|field))\b/;
const TYPED = /^((new|input)_?)?(text|value|keys|input|content|string|data|code)$/i;

function isTyping({ tool, arguments: args }: ShownCall): boolean {
  const action = isObject(args) && typeof args.action === 'string' ? args.action.slice(0, 50) : '';
  return TYPING.test(`${tool} ${action}`.replace(/([a-z])([A-Z])|_|-/g, '$1 $2').toLowerCase());
}

const typedNames = (args: JsonObject): string[] => Object.keys(args).filter((name) => TYPED.test(name));

const pointing = (args: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(args).filter(([name]) => !TYPED.test(name) && name !== 'action'));

/** The arguments that may say where the call acts. */
export function withoutTypedText(call: ShownCall): Json {
  return isObject(call.arguments) && isTyping(call) ? pointing(call.arguments as JsonObject) : call.arguments;
}

/** The field that typing at `element` reaches: itself, the one that it labels, or the one in its shadow root. */
function fieldAt(element: Element): Element[] {
  const inner = element.closest('label')?.control ?? element.shadowRoot?.querySelector(FIELD);
  const field = matches(element, FIELD) ? element : inner;
  return field ? [field] : [];
}

function firstField(page: Page, elements: readonly Element[]): Element[] {
  const fields = elements.flatMap(fieldAt);
  return [fields.find((field) => page.shows(field)) ?? fields[0] ?? []].flat();
}

/** `otherwise` is where the text goes if the arguments lead to no field. */
function pointsAtSecret(page: Page, args: JsonObject, otherwise?: Element): boolean {
  const pointers = pointersIn(pointing(args));
  let fields = pointers.flatMap((pointer) => firstField(page, byReference(page, pointer)));
  if (fields.length === 0) fields = byWords(page, pointers).flatMap((found) => firstField(page, found));
  if (fields.length > 0) return fields.every((field) => isSecret(page, field));
  // A reference that only the agent's own driver can follow may still say what it is.
  if (pointers.some(({ text }) => /pass(word|code|phrase)/i.test(text))) return true;
  return otherwise !== undefined && isSecret(page, otherwise);
}

/** Secrets in a list or map of fields, as a tool that fills a whole form takes. */
function nestedSecrets(page: Page, args: JsonObject): string[] {
  const fills = Object.values(args).flatMap((group): readonly Json[] => {
    if (isList(group)) return group;
    return isObject(group) ? Object.entries(group).map(([selector, value]) => ({ selector, value })) : [];
  });
  return fills.slice(0, 30).flatMap((fill) => {
    if (!isObject(fill)) return [];
    const typed = typedNames(fill as JsonObject).map((name) => fill[name]);
    const texts = typed.filter((text) => typeof text === 'string');
    return texts.length > 0 && pointsAtSecret(page, fill as JsonObject) ? texts : [];
  });
}

/** The arguments that go into a secret field; and, since only whole arguments can be marked, nested values that do. */
export function typedSecrets(page: Page, call: ShownCall): { arguments: string[]; values: string[] } {
  if (!isObject(call.arguments)) return { arguments: [], values: [] };
  const args = call.arguments as JsonObject;
  const names = typedNames(args);
  const [owners] = firstField(page, ownersTargets(page, call));
  if (owners) return { arguments: isSecret(page, owners) ? names : [], values: [] };
  if (!isTyping(call)) return { arguments: [], values: [] };
  if (names.length === 0) return { arguments: [], values: nestedSecrets(page, args) };
  return { arguments: pointsAtSecret(page, args, focused()) ? names : [], values: [] };
}
