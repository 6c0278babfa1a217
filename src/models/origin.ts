// What a model ref names.
import { SeadError } from '../common/errors.js';
import type { Library, LocalFolder } from './library.js';
import { MANIFEST } from './manifest.js';

interface Known {
  name: string;
  repository: string;
  standIn: boolean;
  /** The dataset whose records hold the system prompt that the model was trained on. */
  promptDataset?: string;
}

export const CATALOGUE: readonly Known[] = [
  {
    name: 'sage-4b',
    repository: 'EverywhereSafety/SEAD-SAGE-4B',
    standIn: false,
    promptDataset: 'EverywhereSafety/SEAD-SFT-v1',
  },
  { name: 'smollm2-135m', repository: 'HuggingFaceTB/SmolLM2-135M-Instruct', standIn: true },
];

export const HUB_ID = /^\w[\w.-]*\/\w[\w.-]*$/;

export type Origin = {
  /** The same for every spelling of the ref, and itself a ref. */
  id: string;
  name: string;
  standIn: boolean;
  promptDataset?: string;
} & ({ kind: 'hub' } | { kind: 'url'; url: URL } | { kind: 'local'; local: LocalFolder });

function urlOrigin(ref: string): Origin {
  let url: URL;
  try {
    url = new URL(ref);
  } catch {
    throw new SeadError('invalid_options', `The model's URL is not valid: ${ref}`);
  }
  if (url.username || url.password) throw new SeadError('invalid_options', "A model's URL cannot hold a password.");
  const parts = url.pathname.split('/').filter(Boolean);
  if (parts.at(-1) === MANIFEST) parts.pop();
  url.pathname = [...parts, ''].join('/');
  return { kind: 'url', url, id: url.origin + url.pathname, name: parts.at(-1) ?? url.host, standIn: true };
}

export async function resolveOrigin(ref: string, library: Library): Promise<Origin> {
  if (/^https?:\/\//i.test(ref)) return urlOrigin(ref);
  const lower = ref.toLowerCase();
  const known = CATALOGUE.find(({ name, repository }) => lower === name || lower === repository.toLowerCase());
  if (known) return { kind: 'hub', id: known.repository, ...known };
  const local = await library.local?.(ref);
  if (local) return { kind: 'local', local, id: local.path, name: local.name, standIn: true };
  if (HUB_ID.test(ref)) return { kind: 'hub', id: ref, name: ref, standIn: true };
  const choices = [...CATALOGUE.map(({ name }) => name), 'a hub id (owner/name)', 'a URL'];
  if (library.local) choices.push('a folder that exists');
  throw new SeadError('invalid_options', `"${ref}" names no model. Give one of: ${choices.join(', ')}.`);
}
