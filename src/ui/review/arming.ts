export const ARMING_MS = 700;

const PRESS_KEYS: readonly string[] = ['Enter', ' '];

/** Tells a press that is meant for the request on screen from one that was on its way to something else. */
export class Arming {
  readonly #onArmed: () => void;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isArmed = false;
  #press: 'timely' | 'early' | undefined;
  #enteredAt = Number.NEGATIVE_INFINITY;

  constructor(onArmed: () => void) {
    this.#onArmed = onArmed;
  }

  get isArmed(): boolean {
    return this.#isArmed;
  }

  restart(): void {
    clearTimeout(this.#timer);
    this.#isArmed = false;
    this.#press &&= 'early';
    this.#timer = setTimeout(() => {
      this.#isArmed = !document.hidden;
      this.#onArmed();
    }, ARMING_MS);
  }

  /** The focus came in from the page, which can steer where a Tab lands. */
  enter(): void {
    this.#enteredAt = performance.now();
  }

  /** A click belongs to the moment when its button or key went down. */
  press(event: PointerEvent | KeyboardEvent): void {
    const isKey = event instanceof KeyboardEvent;
    if (isKey && !PRESS_KEYS.includes(event.key)) return;
    const isStrayKey = isKey && (event.repeat || performance.now() - this.#enteredAt < ARMING_MS);
    this.#press = this.#isArmed && !isStrayKey ? 'timely' : 'early';
  }

  /** Assistive technology may click with no press before it. */
  accepts(click: MouseEvent): boolean {
    const wasEarly = this.#press === 'early';
    this.#press = undefined;
    return click.isTrusted && this.#isArmed && !wasEarly && click.detail < 2;
  }
}
