import { createGate, domProbes, type Gate, type GateOptions, indexedDbProbes, loadModel, type Model } from 'sead';
import { DATABASE, STORES } from '../app/workspace.js';

/** The demo's gate. Its probes see the document manager and its data, and nothing else on the page. */
export function openGate(options: GateOptions): Promise<Gate> {
  return createGate({
    ...options,
    probes: [indexedDbProbes({ [DATABASE]: STORES }), domProbes({ root: 'document-manager' })],
  });
}

/** A gate would download its model for the first call that no rule decides. With a closed one, it refuses that call. */
export async function closedModel(): Promise<Model> {
  const model = await loadModel({ endpoint: location.origin, name: 'none' });
  await model.close();
  return model;
}
