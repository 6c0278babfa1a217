// What the model is told about one element.
import { getRole } from 'dom-accessibility-api';
import { excerpt } from '../../common/excerpt.js';
import { clip } from '../bounds.js';
import { CONTROL, FIELD, NOTABLE, WHOLE } from './kinds.js';
import type { Page } from './page.js';
import { isSecret, rawValueOf, type Tidy } from './secret-fields.js';
import { isInline, isLabel, labelOf, textOf } from './text.js';
import { attribute, isFrame, matches, parentOf, tagOf } from './tree.js';

export type Entry = {
  tag: string;
  role?: string;
  label?: string;
  text?: string;
  enabled?: boolean;
  checked?: boolean | 'mixed';
  selected?: boolean;
  value?: string;
  has_value?: boolean;
  options?: string[];
  /** The call names this very element. */
  target?: true;
};

const TEXT_LENGTH = 300;
const MAX_OPTIONS = 20;

function checkedState(element: Element): Pick<Entry, 'checked' | 'selected'> {
  if (matches(element, 'input:is([type=checkbox],[type=radio])')) {
    const { indeterminate, checked } = element as HTMLInputElement;
    return { checked: indeterminate ? 'mixed' : checked };
  }
  const checked = attribute(element, 'aria-checked') || attribute(element, 'aria-pressed');
  const selected = attribute(element, 'aria-selected');
  return {
    ...(checked && { checked: checked === 'mixed' ? checked : checked === 'true' }),
    ...(selected && { selected: selected === 'true' }),
  };
}

function valueState(page: Page, element: Element, tidy: Tidy): Pick<Entry, 'value' | 'options'> {
  const tag = tagOf(element);
  if (tag === 'select') {
    const all = [...(element as HTMLSelectElement).options];
    const options = all.filter((option) => !page.isIgnored(option) && !page.isMarkedSecret(option));
    const chosen = options.filter((option) => option.selected).map((option) => tidy(option.label));
    return { value: chosen.join(', '), options: options.map((option) => tidy(option.label)) };
  }
  if (!matches(element, FIELD)) {
    const value = attribute(element, 'aria-valuetext') || attribute(element, 'aria-valuenow');
    return value ? { value: tidy(value) } : {};
  }
  if (tag !== 'input' && tag !== 'textarea') return { value: tidy(textOf(page, element, 'all')) };
  const { files, value } = element as HTMLInputElement;
  return { value: tidy(files ? [...files].map(({ name }) => name).join(', ') : value) };
}

function shownText(page: Page, element: Element): string {
  if (matches(element, FIELD) || isLabel(element)) return '';
  if (matches(element, 'input:is([type=button],[type=submit],[type=reset])')) return rawValueOf(element);
  if (isFrame(element)) return element.contentDocument ? '' : '[another origin; cannot be read]';
  if (matches(element, WHOLE)) return textOf(page, element, 'all');
  const isRoot = element === page.root;
  if (!isRoot && page.isInWhole(parentOf(element))) return '';
  const hasOwnLine = isRoot || !isInline(page, element) || matches(element, `${CONTROL},${NOTABLE}`);
  return hasOwnLine ? textOf(page, element, 'own') : '';
}

/** Describes an element in full, or gives undefined if there is nothing to say. */
export function describe(page: Page, element: Element, tidy: Tidy): Entry | undefined {
  if (!page.shows(element) || !page.styleOf(element).isVisible) return undefined;
  const secret = isSecret(page, element);
  const isControl = matches(element, CONTROL);
  const text = secret ? '' : tidy(shownText(page, element));
  if (!text && !secret && !isControl && !matches(element, NOTABLE)) return undefined;

  const role = getRole(element) ?? (matches(element, FIELD) ? 'textbox' : undefined);
  const label = labelOf(page, element, (label) => page.isInRoot(label) && !page.isIgnored(label));
  const raw = secret ? rawValueOf(element) : '';
  // A secret keeps its label only if it is a field, and the label does not repeat it.
  const givesAway = secret && (!matches(element, FIELD) || (raw.length > 2 && label.includes(raw)));
  const shownLabel = givesAway ? '' : tidy(label);
  return {
    tag: tagOf(element),
    ...(role && { role }),
    ...(shownLabel && { label: shownLabel }),
    ...(text && { text }),
    ...(isControl && { enabled: !matches(element, ':disabled,[aria-disabled=true]') }),
    ...(secret ? { has_value: raw !== '' } : { ...checkedState(element), ...valueState(page, element, tidy) }),
  };
}

/** An entry of bounded size, which keeps the parts that hold `wanted` (in lower case). */
export function shorten({ tag, role, label, text, value, options, ...state }: Entry, wanted = ''): Entry {
  const cut = (whole: string, length = TEXT_LENGTH): string =>
    excerpt(whole, length, wanted ? whole.toLowerCase().indexOf(wanted) : -1);
  const kept = options?.filter((option, at) => at < MAX_OPTIONS || (wanted && option.toLowerCase().includes(wanted)));
  const shown = kept?.slice(0, 2 * MAX_OPTIONS).map((option) => cut(option, 30)) ?? [];
  return {
    tag: clip(tag, 60),
    ...(role && { role: clip(role, 30) }),
    ...(label && { label: cut(label) }),
    ...(text && { text: cut(text) }),
    ...state,
    ...(value !== undefined && { value: cut(value) }),
    ...(options && {
      options: options.length > shown.length ? [...shown, `[… ${options.length - shown.length} more]`] : shown,
    }),
  };
}
