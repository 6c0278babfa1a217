import { html, type PropertyDeclarations, type TemplateResult } from 'lit';
import { segments } from './controls.js';
import { View } from './view.js';

const MODES = { scripted: 'Scripted', typed: 'Type a call', llm: 'Your LLM' };

export class AgentPanel extends View {
  static override properties: PropertyDeclarations = { mode: { state: true } };
  declare mode: keyof typeof MODES;

  constructor() {
    super();
    this.mode = 'scripted';
  }

  protected override render(): TemplateResult {
    const { demo, mode } = this;
    // Hidden rather than removed, so that what was typed stays.
    return html`
      <header><h2><i>1</i> The agent asks</h2></header>
      <div class="body">
        ${segments('Kind of agent', MODES, mode, (chosen) => {
          this.mode = chosen;
        })}
        <scenario-form .demo=${demo} ?hidden=${mode !== 'scripted'}></scenario-form>
        <call-form .demo=${demo} ?hidden=${mode !== 'typed'}></call-form>
        <llm-form .demo=${demo} ?hidden=${mode !== 'llm'}></llm-form>
      </div>`;
  }
}
