import { nothing, render } from 'lit/html.js';
import type { Review, ReviewRequest } from '../../gate/review/request.js';
import { hideFromProbes, themedRoot } from '../parts/theme.js';
import { Arming } from './arming.js';
import { focusedElement, reachableParent } from './placement.js';
import { ReviewQueue } from './queue.js';
import { STYLES } from './styles.js';
import { type Actions, dialogView } from './view.js';

export interface ReviewDialogOptions {
  /** Who answers, for the audit trail. */
  by?: string;
}

/** How often the clock is drawn, and the dialog is put back if the page has removed it. */
const TICK_MS = 250;

/** Its element is a bare host with a closed root, so the page holds nothing that leads to this object. */
class Dialog {
  readonly queue = new ReviewQueue(() => this.#update());
  readonly #arming = new Arming(() => this.#update());
  readonly #host = document.createElement('sead-review');
  readonly #root = themedRoot(this.#host, 'closed', STYLES);
  readonly #by: string | undefined;
  #shown: ReviewRequest | undefined;
  #ticker: ReturnType<typeof setInterval> | undefined;
  #focusedBefore: Element | null = null;
  #isTyping = false;

  constructor({ by }: ReviewDialogOptions) {
    this.#by = by;
  }

  readonly #actions: Actions = {
    press: (event) => this.#arming.press(event),
    release: (click) => {
      if (this.#arming.accepts(click)) this.#answer(true);
    },
    refuse: (click) => {
      if (click.isTrusted && click.detail < 2) this.#answer(false);
    },
    enter: ({ relatedTarget }) => {
      if (relatedTarget instanceof Node && this.#root.contains(relatedTarget)) return;
      this.#arming.enter();
    },
    key: (event) => this.#onKey(event),
    // execCommand() makes a trusted `input` event in the focused field, but no `beforeinput`.
    beforeType: ({ isTrusted }) => {
      this.#isTyping = isTrusted;
    },
    type: ({ target }) => {
      const place = this.queue.current;
      if (place && this.#isTyping) place.reason = (target as HTMLInputElement).value;
      this.#isTyping = false;
      this.#update();
    },
  };

  readonly #rearm = (): void => {
    this.#arming.restart();
    this.#draw();
  };

  #onKey(event: KeyboardEvent): void {
    event.stopPropagation();
    if (!event.isTrusted || event.isComposing) return;
    const isOnButton = event.target instanceof HTMLButtonElement;
    if (event.key === 'Escape') {
      event.preventDefault();
      if (!event.repeat) this.#answer(false);
    } else if (isOnButton && event.key === 'Enter' && event.repeat) {
      event.preventDefault();
    } else if (isOnButton && event.key.length === 1 && !(event.key === ' ' && this.#arming.isArmed)) {
      // Someone who was typing in the page has not seen the dialog yet.
      event.preventDefault();
      this.#rearm();
    }
  }

  #answer(release: boolean): void {
    const place = this.queue.current;
    place?.answer?.({ release, by: this.#by, reason: place.reason.trim() || undefined, digest: place.request.digest });
  }

  #update(): void {
    const before = this.#shown;
    this.#shown = this.queue.current?.request;
    if (!this.#shown) {
      this.#close();
      return;
    }
    if (this.#shown !== before) this.#arming.restart();
    this.#draw();
    if (!before) this.#open();
    const hasAppeared = this.#mount();
    if (hasAppeared || (before?.id !== this.#shown.id && this.#hasFocus)) this.#focusRefuse();
  }

  #draw(): void {
    const { current, others } = this.queue;
    render(current ? dialogView(current, others.length, this.#arming.isArmed, this.#actions) : nothing, this.#root);
  }

  /** A popover lies in the top layer, and unlike a modal dialog leaves the page to the calls that go on. */
  #mount(): boolean {
    hideFromProbes(this.#host);
    const parent = reachableParent();
    if (this.#host.parentNode !== parent) parent.append(this.#host);
    const panel = this.#root.querySelector<HTMLElement>('[popover]:not(:popover-open)');
    if (!panel) return false;
    panel.showPopover();
    this.#rearm();
    return true;
  }

  #open(): void {
    this.#ticker = setInterval(() => this.#update(), TICK_MS);
    document.addEventListener('visibilitychange', this.#rearm);
    this.#focusedBefore = focusedElement();
  }

  #close(): void {
    clearInterval(this.#ticker);
    document.removeEventListener('visibilitychange', this.#rearm);
    // Before the call goes on, since it may act on the focused element.
    if (this.#hasFocus) (this.#focusedBefore as HTMLElement | null)?.focus({ preventScroll: true });
    this.#focusedBefore = null;
    this.#host.remove();
    this.#draw();
  }

  get #hasFocus(): boolean {
    return this.#root.activeElement !== null;
  }

  #focusRefuse(): void {
    this.#root.querySelector<HTMLElement>('.refuse')?.focus({ preventScroll: true });
  }
}

/** A `review` for `createGate` that asks the person at the page. Gates that share it share its queue. */
export function reviewDialog(options: ReviewDialogOptions = {}): Review {
  let dialog: Dialog | undefined;
  return (request, context) => {
    if (typeof document === 'undefined') throw new Error('reviewDialog needs a page to show its dialog in.');
    dialog ??= new Dialog(options);
    return dialog.queue.ask(request, context);
  };
}
