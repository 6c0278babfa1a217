// Choosing a model, the same for the judge and for the benchmark.
import { html, nothing, type TemplateResult } from 'lit';
import { SAGE, STAND_IN } from '../gate/judge.js';
import type { Link } from '../gate/link.js';
import { endpointFields, field } from './controls.js';

export const KINDS = { [SAGE]: 'SAGE-4B', [STAND_IN]: 'Stand-in', other: 'Other model', endpoint: 'Endpoint' };
export const NAMES = { [SAGE]: 'SAGE-4B', [STAND_IN]: 'The stand-in', other: 'The model', endpoint: undefined };

export type Kind = keyof typeof KINDS;

export const isListed = (model: string): model is typeof SAGE | typeof STAND_IN => model === SAGE || model === STAND_IN;

export function kindIn({ endpoint, model = SAGE }: Link): Kind {
  if (endpoint) return 'endpoint';
  return isListed(model) ? model : 'other';
}

export function modelFields(kind: Kind, link: Link): unknown {
  const preset = kindIn(link) === kind ? link.model : undefined;
  if (kind === 'endpoint') return endpointFields({ endpoint: link.endpoint, name: preset });
  if (kind !== 'other') return nothing;
  return html`
    <label>Hub id or URL
      <input name="model" required value=${preset ?? ''} placeholder="Qwen/Qwen3-0.6B" spellcheck="false" autocapitalize="off" />
    </label>`;
}

export const modelIn = (form: HTMLFormElement, kind: Kind): string => (isListed(kind) ? kind : field(form, 'model'));

export function linkNotes({ tuning, faults }: Link): TemplateResult {
  const presets = Object.entries(tuning).map(([name, value]) => `${name} ${value}`);
  return html`
    ${presets.length > 0 ? html`<p class="presets quiet">Set by the link: ${presets.join(', ')}</p>` : nothing}
    ${faults.map((fault) => html`<p class="fault" role="alert">${fault}</p>`)}`;
}
