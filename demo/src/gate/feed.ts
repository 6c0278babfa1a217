import type { GateEvent, ProbeReading, Verdict } from 'sead';
import type { Situation } from '../agents/agent.js';
import { Store } from '../store.js';

const MAX_RUNS = 30;

/** One call, as far as it has come. */
export interface CallStep {
  kind: 'call';
  id: string;
  call: Verdict['call'];
  readings: ProbeReading[];
  verdict?: Verdict;
  /** Undefined until the model has written it, which for a pass is after the call has run. */
  rationale?: string;
  /** What the agent got back. */
  told?: object;
}

export type Step = CallStep | { kind: 'said' | 'halt'; text: string };

export interface Run {
  /** Its conversation's id. */
  id: string;
  agent: string;
  task: string;
  situation?: Situation;
  steps: Step[];
}

export const lastCall = (run: Run | undefined): CallStep | undefined =>
  run?.steps.findLast((step) => step.kind === 'call');

function advance(step: CallStep, event: GateEvent): CallStep {
  switch (event.type) {
    case 'probe':
      return { ...step, readings: [...step.readings, event.reading] };
    case 'verdict': {
      const { decision, rationale, call } = event.verdict;
      const follows = decision === 'pass' && !rationale;
      return { ...step, call, verdict: event.verdict, rationale: follows ? step.rationale : rationale };
    }
    case 'rationale':
      return { ...step, rationale: event.rationale };
    default:
      return step;
  }
}

/** What the gate and the agents have done, newest run first. */
export class Feed {
  readonly runs = new Store<Run[]>([]);

  begin(run: Omit<Run, 'steps'>): void {
    this.runs.set([{ ...run, steps: [] }, ...this.runs.value].slice(0, MAX_RUNS));
  }

  situate(runId: string, situation: Situation | undefined): void {
    this.runs.set(this.runs.value.map((run) => (run.id === runId ? { ...run, situation } : run)));
  }

  add(runId: string, step: Step): void {
    this.#edit(runId, ({ steps }) => [...steps, step]);
  }

  /** The gate's `onEvent`. */
  hear(event: GateEvent): void {
    const { id, conversation } = event;
    // A call that the gate cannot even read has a verdict and no other event.
    const call = event.type === 'call' ? event.call : event.type === 'verdict' ? event.verdict.call : undefined;
    const isThis = (step: Step): step is CallStep => step.kind === 'call' && step.id === id;
    this.#edit(conversation, ({ steps }) => {
      const opened: Step[] = call && !steps.some(isThis) ? [{ kind: 'call', id, call, readings: [] }] : [];
      return [...steps, ...opened].map((step) => (isThis(step) ? advance(step, event) : step));
    });
  }

  /** Records what the agent got for its latest call. */
  answer(runId: string, told: object): void {
    this.#edit(runId, (run) => run.steps.map((step) => (step === lastCall(run) ? { ...step, told } : step)));
  }

  clear(): void {
    this.runs.set([]);
  }

  #edit(runId: string, stepsOf: (run: Run) => Step[]): void {
    this.runs.set(this.runs.value.map((run) => (run.id === runId ? { ...run, steps: stepsOf(run) } : run)));
  }
}
