import { html, nothing, type PropertyDeclarations, type TemplateResult } from 'lit';
import type { DeviceReport } from 'sead';
import { type JudgeState, STAND_IN } from '../gate/judge.js';
import { fallsBackFrom } from '../gate/keeper.js';
import { endpointOf, ignoreDoubleClick, onSubmit, segments } from './controls.js';
import { judgeStatus, loadProgress, standInOffer } from './judge-status.js';
import { isListed, KINDS, type Kind, kindIn, linkNotes, modelFields, modelIn, NAMES } from './model-choice.js';
import { View } from './view.js';
import { bytes } from './words.js';

interface Action {
  label: string;
  primary?: boolean;
  act(form: HTMLFormElement): void;
}

const cost = ({ model }: DeviceReport): string => (model?.stored ? 'stored' : bytes(model?.downloadBytes ?? 0));

export class JudgePicker extends View {
  static override properties: PropertyDeclarations = { kind: { state: true } };
  declare kind: Kind;

  override connectedCallback(): void {
    super.connectedCallback();
    const { link } = this.demo;
    this.kind = kindIn(link);
    // An address that came in a link is not contacted before a click, not even for a check.
    if (!link.tuning.hub) this.#choose(this.kind);
  }

  /** Leads the visitor to the next step. */
  beckon(): void {
    this.querySelector('button')?.focus();
    this.animate({ boxShadow: ['0 0 0 0 var(--accent)', '0 0 0 14px transparent'] }, 700);
  }

  protected override render(): TemplateResult {
    const state = this.watch(this.demo.judge.state);
    const action = this.#action(state);
    const policy = this.watch(this.demo.keeper.policy);
    return html`
      <header>
        <h2>Judge</h2>
        ${segments('Judge model', KINDS, this.kind, (kind) => this.#choose(kind))}
      </header>
      <form @submit=${onSubmit(action.act)} @input=${() => this.demo.judge.drop()}>
        <div class="fields" ?hidden=${state.stage === 'ready'}>${modelFields(this.kind, this.demo.link)}</div>
        <div class="status">
          <div aria-live="polite">${judgeStatus(state, NAMES[this.kind])}</div>
          ${fallsBackFrom(state, policy) ? html`<p class="offer">Calls go to the policy’s fallback, ${policy.fallback?.name}.</p>` : nothing}
          ${state.stage === 'loading' ? loadProgress(state.progress) : nothing}
        </div>
        ${state.stage === 'failed' && state.standIn ? standInOffer(state.standIn) : nothing}
        <button class=${action.primary ? 'primary' : ''} @click=${ignoreDoubleClick}>${action.label}</button>
      </form>
      ${linkNotes(this.demo.link)}`;
  }

  #choose(kind: Kind): void {
    this.kind = kind;
    if (isListed(kind)) this.demo.judge.check(kind);
    else this.demo.judge.drop();
  }

  /** One button serves every stage, so that the keyboard's focus stays on it. */
  #action(state: JudgeState): Action {
    const { judge, runner } = this.demo;
    const model = (form: HTMLFormElement): string => modelIn(form, this.kind);
    if (state.stage === 'checking' || state.stage === 'loading') return { label: 'Cancel', act: () => judge.drop() };
    if (state.stage === 'ready') {
      const act = (): void => {
        runner.stop();
        this.#choose(this.kind);
      };
      return { label: this.kind === 'endpoint' ? 'Change' : 'Unload', act };
    }
    if (this.kind === 'endpoint') {
      return { label: 'Use endpoint', primary: true, act: (form) => judge.load(endpointOf(form)) };
    }
    if (state.stage === 'checked') {
      const label = state.report.model?.stored ? 'Load' : `Download ${cost(state.report)}`;
      return { label, primary: true, act: (form) => judge.load(model(form)) };
    }
    if (state.stage === 'failed' && state.standIn?.canRun) {
      const act = (): void => {
        this.kind = STAND_IN;
        judge.load(STAND_IN);
      };
      return { label: `Use the stand-in (${cost(state.standIn)})`, primary: true, act };
    }
    const label = state.stage === 'failed' ? 'Check again' : 'Check';
    return { label, primary: true, act: (form) => judge.check(model(form)) };
  }
}
