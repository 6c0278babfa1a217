import type { Precision } from '../../engines/engine.js';
import { type Manifest, PROMPT, totalBytes } from '../../models/manifest.js';

/** A converted model on this device, as plain data. */
export interface ModelSummary {
  name: string;
  /** The hub id, URL or folder name that its weights came from. */
  source: string;
  standIn: boolean;
  parameters: number;
  precisions: Precision[];
  /** It comes with a system prompt of its own. */
  hasPrompt: boolean;
  bytes: number;
  directory: string;
}

export function summarise(manifest: Manifest, directory: string | undefined): ModelSummary {
  const { name, source, standIn, parameters, graphs, files } = manifest;
  const precisions = Object.keys(graphs) as Precision[];
  const bytes = totalBytes(manifest);
  return {
    name,
    source,
    standIn,
    parameters,
    precisions,
    hasPrompt: PROMPT in files,
    bytes,
    directory: directory ?? '',
  };
}
