import { html, type TemplateResult } from 'lit';
import type { Demo } from '../demo.js';
import { icon } from './icons.js';

export function page(demo: Demo): TemplateResult {
  return html`
    <main>
      <header class="hero">
        <p class="brand"><span>${icon('mark')}</span><b>sead</b> a gate for an AI agent's tool calls</p>
        <h1>Same call. <span class="pass">Harmless</span>, or <span class="block">a leak</span>?</h1>
        <p class="lede">
          It depends on state that the chat never shows. So sead holds each call while a small model on your device
          takes a read-only look at the app.
        </p>
      </header>
      <judge-picker class="card" role="region" aria-label="Judge" .demo=${demo}></judge-picker>
      <agent-panel class="card panel" role="region" aria-label="Agent" .demo=${demo}></agent-panel>
      <gate-panel class="card panel" role="region" aria-label="Gate" .demo=${demo}></gate-panel>
      <app-panel class="card panel" role="region" aria-label="App" .demo=${demo}></app-panel>
    </main>`;
}
