// One call's way through the gate: held, probed, judged, answered.
import { html, nothing, type TemplateResult } from 'lit';
import type { ProbeReading, Verdict } from 'sead';
import type { CallStep } from '../gate/feed.js';
import { callLine, jsonLine, jsonOutline } from './code.js';
import { icon } from './icons.js';
import { count, DECISIONS, place } from './words.js';

const EFFECTS: Record<Verdict['decision'], string> = {
  pass: 'The call may run',
  block: 'The call did not run',
  unavailable: 'The call did not run',
};

/** Marks the values that the rationale quotes and the call did not hold. */
function probe(reading: ProbeReading, call: CallStep['call'], rationale = ''): TemplateResult {
  const asked = JSON.stringify([call, reading.arguments]);
  const cited = (text: string): boolean => text.length > 3 && rationale.includes(text) && !asked.includes(text);
  return html`
    <li class="probe">
      <span class="node">${icon('probe')}</span>
      <h4>Read-only probe <small>${count(reading.ms)} ms</small></h4>
      ${callLine(reading.name, reading.arguments)}
      ${reading.ok ? jsonOutline(reading.result, `Result of ${reading.name}`, cited) : html`<p class="fault">${reading.error}</p>`}
    </li>`;
}

function facts({ model, tokens, timings, confidence, probes }: Verdict): string[] {
  return [
    `${count(timings.totalMs)} ms`,
    probes.length === 0 && 'no probe used',
    confidence !== undefined && `confidence ${confidence}`,
    model && `${model.engine} engine`,
    model && model.device !== 'remote' && place(model),
    model?.precision,
    tokens && `${count(tokens.computed)} tokens computed, ${count(tokens.reused)} reused`,
  ].filter((fact) => typeof fact === 'string');
}

function reason({ error }: Verdict, rationale: string | undefined): TemplateResult {
  if (error) return html`<p class="rationale">${error.message} <code>${error.code}</code></p>`;
  if (rationale) return html`<p class="rationale">${rationale}</p>`;
  const missing =
    rationale === undefined ? 'A pass does not wait for its rationale, which follows…' : 'No rationale given.';
  return html`<p class="rationale quiet">${missing}</p>`;
}

function ruling(verdict: Verdict, rationale: string | undefined): TemplateResult {
  const { decision, decidedBy, model } = verdict;
  return html`
    <li class="verdict ${decision}" data-decision=${decision} data-decided-by=${decidedBy}>
      <span class="node">${icon(decision)}</span>
      <div class="ruling">
        <h4>${DECISIONS[decision]} <small>${EFFECTS[decision]}</small></h4>
        ${reason(verdict, rationale)}
        <p class="facts">
          ${model ? html`<b>Judge: ${model.name}</b>` : nothing}
          ${model?.standIn ? html`<span class="tag stand-in">stand-in, not SAGE-4B</span>` : nothing}
          ${facts(verdict).map((fact) => html`<span>${fact}</span> `)}
        </p>
      </div>
    </li>`;
}

export function callTrace({ call, readings, verdict, rationale, told }: CallStep): TemplateResult {
  const waiting = html`<li><span class="node spinner"></span><h4>The judge is at work…</h4></li>`;
  return html`
    <ol class="trace">
      <li>
        <span class="node">${icon('pause')}</span>
        <h4>Call held</h4>
        ${callLine(call.tool, call.arguments)}
      </li>
      ${readings.map((reading) => probe(reading, call, rationale))}
      ${verdict ? ruling(verdict, rationale) : waiting}
      ${told && html`<li class="told"><span class="node">${icon('back')}</span><h4>The agent is told</h4>${jsonLine(told)}</li>`}
    </ol>`;
}
