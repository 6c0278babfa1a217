import type { Call } from '../app/tools.js';
import type { Agent } from './agent.js';

export function typedAgent(task: string, call: Call): Agent {
  return {
    name: 'Typed call',
    task,
    async work(desk) {
      await desk.call(call);
    },
  };
}
