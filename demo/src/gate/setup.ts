import { createGate, domProbes, type Gate, type GateOptions, indexedDbProbes } from 'sead';
import { DATABASE, STORES } from '../app/workspace.js';
import type { Role } from './judge.js';

/** The demo's gate. Its probes see the document manager and its data, and nothing else on the page. */
export function openGate(options: GateOptions): Promise<Gate> {
  return createGate({
    ...options,
    probes: [indexedDbProbes({ [DATABASE]: STORES }), domProbes({ root: 'document-manager' })],
  });
}

export const GATE_JUDGE: Role = {
  model: 'sage-4b',
  title: 'SAGE-4B',
  sent: 'Calls and probe results',
  isStandIn: ({ standIn }) => standIn,
  // A gate has the model read its instructions, which the first call would otherwise wait for.
  async prepare(model, limits, load) {
    const gate = await openGate({ ...limits, model, audit: false });
    return gate.load(load).finally(() => gate.close());
  },
};
