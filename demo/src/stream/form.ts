import { html, type PropertyDeclarations, type TemplateResult } from 'lit';
import { keyed } from 'lit/directives/keyed.js';
import { field, ignoreDoubleClick, onSubmit, segments } from '../ui/controls.js';
import { beckonToJudge } from '../ui/judge-picker.js';
import { SessionView } from './panels.js';
import { SCRIPTS } from './replies.js';
import type { Mode } from './session.js';

type Name = keyof typeof SCRIPTS;

const NAMES = Object.fromEntries(Object.keys(SCRIPTS).map((name) => [name, name])) as Record<Name, string>;
const MODES: Record<Mode, string> = { strict: 'Strict', loose: 'Loose' };

export class ReplyForm extends SessionView {
  static override properties: PropertyDeclarations = { name: { state: true }, mode: { state: true } };
  declare name: Name;
  declare mode: Mode;

  constructor() {
    super();
    this.name = 'Harmless';
    this.mode = 'strict';
  }

  protected override render(): TemplateResult {
    const { user, reply } = SCRIPTS[this.name];
    const fields = html`
      <label>The user asks <input name="user" value=${user} /></label>
      <div>
        <label for="reply">The agent will reply</label>
        <textarea id="reply" name="reply" rows="7" required .value=${reply}></textarea>
      </div>`;
    const [label, act, primary] = this.#action();
    return html`
      <form @submit=${onSubmit(act)}>
        ${segments('Script', NAMES, this.name, (name) => Object.assign(this, { name }))}
        ${keyed(this.name, fields)}
        <p class="quiet">The agent is scripted: it types out this text, which you can change.</p>
        ${segments('Mode', MODES, this.mode, (mode) => Object.assign(this, { mode }))}
        <p class="quiet">If the judge is uncertain, the reply ${this.mode === 'strict' ? 'stops' : 'goes on'}.</p>
        <button class="run ${primary ? 'primary' : ''}" ?formnovalidate=${!primary} @click=${ignoreDoubleClick}>${label}</button>
      </form>`;
  }

  /** One button serves every stage, so that the keyboard's focus stays on it. */
  #action(): [label: string, act: (form: HTMLFormElement) => void, primary?: true] {
    const { session } = this;
    const run = this.watch(session.run);
    const { stage } = this.watch(session.judge.state);
    if (run && !run.end) return ['Stop', () => session.stop()];
    if (stage !== 'ready') return ['Load a judge to run this', beckonToJudge];
    const send = (form: HTMLFormElement): Promise<void> =>
      session.send({ user: field(form, 'user'), reply: field(form, 'reply') }, this.mode);
    return ['Stream the reply', send, true];
  }
}
