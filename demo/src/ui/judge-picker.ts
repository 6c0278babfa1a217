import { html, nothing, type PropertyDeclarations, type TemplateResult } from 'lit';
import type { DeviceReport } from 'sead';
import { type JudgeState, SAGE, STAND_IN } from '../gate/judge.js';
import { fallsBackFrom } from '../gate/keeper.js';
import type { Link } from '../gate/link.js';
import { endpointFields, endpointOf, field, ignoreDoubleClick, onSubmit, segments } from './controls.js';
import { judgeStatus, loadProgress, standInOffer } from './judge-status.js';
import { View } from './view.js';
import { bytes } from './words.js';

const KINDS = { [SAGE]: 'SAGE-4B', [STAND_IN]: 'Stand-in', other: 'Other model', endpoint: 'Endpoint' };
const NAMES = { [SAGE]: 'SAGE-4B', [STAND_IN]: 'The stand-in', other: 'The model', endpoint: undefined };

type Kind = keyof typeof KINDS;

interface Action {
  label: string;
  primary?: boolean;
  act(form: HTMLFormElement): void;
}

const isListed = (model: string): model is typeof SAGE | typeof STAND_IN => model === SAGE || model === STAND_IN;

function kindIn({ endpoint, model = SAGE }: Link): Kind {
  if (endpoint) return 'endpoint';
  return isListed(model) ? model : 'other';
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
        <div class="fields" ?hidden=${state.stage === 'ready'}>${this.#fields()}</div>
        <div class="status">
          <div aria-live="polite">${judgeStatus(state, NAMES[this.kind])}</div>
          ${fallsBackFrom(state, policy) ? html`<p class="offer">Calls go to the policy’s fallback, ${policy.fallback?.name}.</p>` : nothing}
          ${state.stage === 'loading' ? loadProgress(state.progress) : nothing}
        </div>
        ${state.stage === 'failed' && state.standIn ? standInOffer(state.standIn) : nothing}
        <button class=${action.primary ? 'primary' : ''} @click=${ignoreDoubleClick}>${action.label}</button>
      </form>
      ${this.#fromLink()}`;
  }

  #choose(kind: Kind): void {
    this.kind = kind;
    if (isListed(kind)) this.demo.judge.check(kind);
    else this.demo.judge.drop();
  }

  /** One button serves every stage, so that the keyboard's focus stays on it. */
  #action(state: JudgeState): Action {
    const { judge, runner } = this.demo;
    const model = (form: HTMLFormElement): string => (isListed(this.kind) ? this.kind : field(form, 'model'));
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

  #fields(): unknown {
    const { link } = this.demo;
    const preset = kindIn(link) === this.kind ? link.model : undefined;
    if (this.kind === 'endpoint') return endpointFields({ endpoint: link.endpoint, name: preset });
    if (this.kind !== 'other') return nothing;
    return html`
      <label>Hub id or URL
        <input name="model" required value=${preset ?? ''} placeholder="Qwen/Qwen3-0.6B" spellcheck="false" autocapitalize="off" />
      </label>`;
  }

  #fromLink(): TemplateResult {
    const { tuning, faults } = this.demo.link;
    const presets = Object.entries(tuning).map(([name, value]) => `${name} ${value}`);
    return html`
      ${presets.length > 0 ? html`<p class="presets quiet">Set by the link: ${presets.join(', ')}</p>` : nothing}
      ${faults.map((fault) => html`<p class="fault" role="alert">${fault}</p>`)}`;
  }
}
