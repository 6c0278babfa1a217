// What the sections of the options page share.
import { html, nothing, type TemplateResult } from 'lit';
import { createGate } from 'sead';
import { messageOf } from '../../../../src/common/errors.js';
import { Store } from '../../../src/store.js';
import { gateOptions } from '../gate-options.js';
import { tell } from '../news.js';
import { DEFAULTS, readSettings, type Settings, writeSettings } from '../settings.js';

export const settings = new Store<Settings>(DEFAULTS);

/** The outcome of the last action, and the form that it belongs to. */
export const note = new Store({ form: '', tone: '', text: '' });

/** Throws if the stored options cannot be read, so that they are not lost. */
export async function save(change: (now: Settings) => Partial<Settings>): Promise<void> {
  const now = await readSettings();
  await saveWhole({ ...now, ...change(now) });
}

/** Saves nothing from which no gate can be made. */
export async function saveWhole(next: Settings): Promise<void> {
  await (await createGate({ ...gateOptions(next), model: next.model, audit: false })).close();
  await writeSettings(next);
  settings.set(next);
  tell({ type: 'saved' });
}

export type Fields = (name: string) => string;

/** Runs an action, and shows what it says, or its error, under `form`. */
export async function act(form: string, action: () => Promise<string>): Promise<void> {
  note.set({ form, tone: '', text: 'Working…' });
  try {
    note.set({ form, tone: 'pass', text: await action() });
  } catch (error) {
    note.set({ form, tone: 'block', text: messageOf(error) });
  }
}

export function onSubmit(form: string, action: (field: Fields) => Promise<string>): (event: SubmitEvent) => void {
  return (event) => {
    event.preventDefault();
    const data = new FormData(event.target as HTMLFormElement, event.submitter);
    void act(form, () => action((name) => String(data.get(name) ?? '').trim()));
  };
}

export function noteOn(form: string): TemplateResult {
  const { tone, text } = note.value;
  return html`<p class="note ${tone}" role="status">${note.value.form === form ? text : nothing}</p>`;
}

export function labelled(label: string, control: TemplateResult, hint?: string): TemplateResult {
  return html`<label class="field"><span>${label}</span>${control}${hint ? html`<small>${hint}</small>` : nothing}</label>`;
}

export function checkbox(name: string, isOn: boolean, label: string, hint: string): TemplateResult {
  return html`
    <label class="choice">
      <input type="checkbox" name=${name} .checked=${isOn} /><span>${label}<small>${hint}</small></span>
    </label>`;
}
