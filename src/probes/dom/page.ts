import { SeadError } from '../../common/errors.js';
import type { DomProbeOptions } from './index.js';
import { FIELD, WHOLE } from './kinds.js';
import { allScopes, attribute, childNodesOf, isElement, matches, parentOf, type Scope, tagOf } from './tree.js';

const NEVER_SHOWN = 'script,style,template,noscript,head,title,[data-sead-ignore]';

/** Styled checkboxes and file pickers hide the input that holds their state. */
const STYLED_AWAY = 'input:is([type=checkbox],[type=radio],[type=file])';

function rootOf({ root = document }: DomProbeOptions): Element {
  const node = typeof root === 'string' ? document.querySelector(root) : typeof root === 'function' ? root() : root;
  const element = node && (isElement(node) ? node : 'documentElement' in node ? node.documentElement : node.host);
  if (!element?.isConnected) throw new Error('The part of the page that may be read is not there.');
  return element;
}

/** A selector that cannot be parsed must not leave a secret in view. */
function joinChecked(ours: string, option: string, theirs: string | undefined): string {
  if (theirs === undefined) return ours;
  try {
    document.createDocumentFragment().querySelector(theirs);
  } catch {
    throw new SeadError('invalid_options', `domProbes: ${option}: ${theirs} is not a valid selector.`);
  }
  return `${ours},${theirs}`;
}

function remembering<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}

/** Whether an element, or any around it, matches. */
function inside(selector: () => string): (element: Element | null) => boolean {
  const test = remembering((element: Element | null): boolean => {
    return element !== null && (matches(element, selector()) || test(parentOf(element)));
  });
  return test;
}

/** What may be seen of the page. It remembers what it has worked out, and so lasts for one reading. */
export class Page {
  readonly scopes: readonly Scope[];
  readonly secretSelector: string;
  readonly #ignoreSelector: string;
  #root: Element | undefined;

  constructor(
    readonly options: DomProbeOptions,
    readonly isSecretName: (field: string) => boolean,
  ) {
    this.secretSelector = joinChecked('[data-sead-secret]', 'secret', options.secret);
    this.#ignoreSelector = joinChecked(NEVER_SHOWN, 'ignore', options.ignore);
    this.scopes = allScopes();
  }

  get root(): Element {
    this.#root ??= rootOf(this.options);
    return this.#root;
  }

  readonly isIgnored = inside(() => this.#ignoreSelector);
  readonly isMarkedSecret = inside(() => this.secretSelector);
  readonly isInWhole = inside(() => WHOLE);

  readonly isInRoot = remembering((element: Element | null): boolean => {
    return element !== null && (element === this.root || this.isInRoot(parentOf(element)));
  });

  readonly styleOf = remembering((element: Element) => {
    const { display, visibility } = getComputedStyle(element);
    return { display, isVisible: visibility === 'visible' };
  });

  /** Whether it is rendered and not ignored, given that its parent is. */
  shows(element: Element): boolean {
    if (this.isIgnored(element)) return false;
    const { display } = this.styleOf(element);
    return display === 'none' ? matches(element, STYLED_AWAY) : display !== '';
  }

  /** What is inside a field is its value, and what is inside a secret is not looked at. */
  readonly childrenOf = remembering((element: Element): readonly Element[] => {
    return this.#isClosed(element) ? [] : [...childNodesOf(element)].filter(isElement);
  });

  /** From the root down to `element`, or to the field or secret around it. Undefined if it may not be seen. */
  pathTo(element: Element): Element[] | undefined {
    if (!this.isInRoot(element)) return undefined;
    const path = [element];
    for (let step: Element | null = element; step && step !== this.root; ) {
      step = parentOf(step);
      if (step) path.unshift(step);
    }
    const closed = path.findIndex((step) => this.#isClosed(step));
    if (closed >= 0) path.length = closed + 1;
    const isReached = (step: Element, at: number): boolean =>
      at === 0 || this.childrenOf(path[at - 1] as Element).includes(step);
    return path.every((step) => this.shows(step)) && path.every(isReached) ? path : undefined;
  }

  #isClosed(element: Element): boolean {
    return this.isMarkedSecret(element) || matches(element, FIELD);
  }

  /** `element.labels` searches the whole document each time. */
  readonly #labelsIn = remembering((scope: Scope) => {
    const labels = new Map<Element | null, Element[]>();
    for (const label of scope.querySelectorAll('label')) {
      labels.set(label.control, [...(labels.get(label.control) ?? []), label]);
    }
    return labels;
  });

  /** The elements that name this one. */
  labelsOf(element: Element): Element[] {
    const ids = attribute(element, 'aria-labelledby').match(/\S+/g);
    if (!ids && !/^(input|textarea|select|button|output|meter|progress)$|-/.test(tagOf(element))) return [];
    const scope = element.getRootNode() as Scope;
    return ids?.flatMap((id) => scope.getElementById(id) ?? []) ?? this.#labelsIn(scope).get(element) ?? [];
  }
}
