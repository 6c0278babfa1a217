import { createGate, domProbes, type Gate, type GateOptions, indexedDbProbes } from 'sead';
import { DATABASE, STORES } from '../app/workspace.js';

/** The demo's gate. Its probes see the document manager and its data, and nothing else on the page. */
export function openGate(options: GateOptions): Promise<Gate> {
  return createGate({
    ...options,
    probes: [indexedDbProbes({ [DATABASE]: STORES }), domProbes({ root: 'document-manager' })],
  });
}
