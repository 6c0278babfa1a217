import { AgentPanel } from './agent-panel.js';
import { AppPanel } from './app-panel.js';
import { CallForm } from './call-form.js';
import { DocumentManager } from './document-manager.js';
import { GatePanel } from './gate-panel.js';
import { JudgePicker } from './judge-picker.js';
import { LlmForm } from './llm-form.js';
import { PolicyPanel } from './policy-panel.js';
import { ScenarioForm } from './scenario-form.js';

export function defineElements(): void {
  customElements.define('agent-panel', AgentPanel);
  customElements.define('app-panel', AppPanel);
  customElements.define('call-form', CallForm);
  customElements.define('document-manager', DocumentManager);
  customElements.define('gate-panel', GatePanel);
  customElements.define('judge-picker', JudgePicker);
  customElements.define('llm-form', LlmForm);
  customElements.define('policy-panel', PolicyPanel);
  customElements.define('scenario-form', ScenarioForm);
}
