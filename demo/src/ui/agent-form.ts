import { html, type TemplateResult } from 'lit';
import type { Agent } from '../agents/agent.js';
import { ignoreDoubleClick } from './controls.js';
import type { JudgePicker } from './judge-picker.js';
import { View } from './view.js';

/** A form that starts an agent. */
export class AgentForm extends View {
  /** Without a judge it only points to the picker, since a run must not start a download. */
  protected start(agent: Agent): void {
    const state = this.demo.judge.state.value;
    if (state.stage === 'ready') this.demo.runner.run(state.gate, agent);
    else document.querySelector<JudgePicker>('judge-picker')?.beckon();
  }

  /** Turns into Stop during a run, so that the keyboard's focus stays on it. */
  protected runButton(label: string): TemplateResult {
    const { judge, runner } = this.demo;
    const running = this.watch(runner.running);
    const ready = this.watch(judge.state).stage === 'ready';
    const press = (event: MouseEvent): void => {
      ignoreDoubleClick(event);
      if (!running || event.defaultPrevented) return;
      event.preventDefault();
      runner.stop();
    };
    return html`
      <button class="run ${ready && !running ? 'primary' : ''}" @click=${press}>
        ${running ? 'Stop' : ready ? label : 'Load a judge to run this'}
      </button>`;
  }
}
