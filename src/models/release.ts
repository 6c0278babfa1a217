// One version of a model at its origin, whether that is converted already or not.
import { SeadError } from '../common/errors.js';
import type { LoadOptions } from '../engines/engine.js';
import { digest, sum } from './bytes.js';
import { inspectCheckpoint } from './convert/checkpoint.js';
import { convert, graphsOf } from './convert/convert.js';
import { readJournal } from './convert/journal.js';
import { planConversion } from './convert/plan.js';
import { ASSET_PATHS, readAssets, TOKENIZER_SOURCES } from './convert/tokenizer.js';
import { type Copy, download, missingBytes } from './download.js';
import type { Folder } from './folder.js';
import { formatOf, onnxWeights, type Weights, weightsOf } from './formats.js';
import { HttpSource } from './http.js';
import { datasetPrompt, hubSource } from './hub.js';
import type { Library } from './library.js';
import {
  type Architecture,
  FORMAT_VERSION,
  type Format,
  MANIFEST,
  type Manifest,
  PROMPT,
  parseManifest,
} from './manifest.js';
import type { Origin } from './origin.js';
import { Absent, readSmall, type Source, unlessAbsent } from './source.js';
import { encodeJson, encodeText } from './text.js';

/** What can be known of a model without its weights. */
export interface ModelFacts extends Weights {
  name: string;
  format: Format;
  /** True for every model that is not SAGE-4B. */
  standIn: boolean;
  architecture: Architecture;
  parameters: number;
}

export interface Release {
  /** Differs between releases whose files differ. */
  version: string;
  facts: ModelFacts;
  /** The files that `build` writes, shards of a conversion aside. */
  paths: string[];
  /** The bytes still to fetch and still to store, given what `folder` holds. */
  remaining(folder: Folder, previous?: Copy): Promise<{ fetch: number; store: number }>;
  /** Completes or mends `folder`, but for the manifest that it gives. */
  build(folder: Folder, options: LoadOptions & { previous?: Copy }): Promise<Manifest>;
}

export function factsOf(manifest: Manifest): ModelFacts {
  const { name, standIn, architecture, parameters } = manifest;
  return { name, standIn, format: formatOf(manifest), architecture, parameters, ...weightsOf(manifest) };
}

const versionOf = async (content: unknown): Promise<string> => (await digest(encodeJson(content))).slice(0, 16);

export async function convertedRelease(source: Source, manifest: Manifest): Promise<Release> {
  return {
    version: await versionOf(manifest),
    facts: factsOf(manifest),
    paths: Object.keys(manifest.files),
    async remaining(folder, previous) {
      const fetch = source.remote ? await missingBytes(manifest, folder, previous) : 0;
      return { fetch, store: await missingBytes(manifest, folder) };
    },
    async build(folder, options) {
      await download(source, manifest, folder, options);
      return manifest;
    },
  };
}

interface OpenOptions {
  signal?: AbortSignal;
  quantize?: boolean;
}

async function checkpointRelease(
  source: Source,
  origin: Origin,
  library: Library,
  options: OpenOptions,
): Promise<Release> {
  const checkpoint = await inspectCheckpoint(source, options.signal);
  const plan = planConversion(checkpoint, options);
  const tokenizer = await Promise.all(TOKENIZER_SOURCES.map((path) => unlessAbsent(source.stat(path, options.signal))));
  const stamps = [...checkpoint.files, ...tokenizer].map((file) => file?.stamp);
  // A converted folder may be published, and a path on this device is nobody else's business.
  const identity = { name: origin.name, source: source.remote ? origin.id : origin.name, standIn: origin.standIn };
  const { name, standIn } = origin;
  const shape = { architecture: checkpoint.decoder.architecture, parameters: plan.parameters };
  const facts: ModelFacts = { name, standIn, format: 'onnx', ...shape, ...onnxWeights(plan.tensors) };

  return {
    version: await versionOf([FORMAT_VERSION, checkpoint.config, stamps, plan.tensors]),
    facts,
    paths: [...ASSET_PATHS, ...Object.values(graphsOf(plan)), ...(origin.promptDataset ? [PROMPT] : [])],
    async remaining(folder) {
      const finished = (await readJournal(folder)).length;
      const fetch = source.remote ? sum(plan.shards.slice(finished).map(({ start, end }) => end - start)) : 0;
      const unwritten = plan.tensors.filter(({ shard }) => shard >= finished);
      return { fetch, store: sum(unwritten.map(({ size }) => size)) };
    },
    async build(folder, { signal, onProgress }) {
      const assets = await readAssets(checkpoint, signal);
      const { promptDataset } = origin;
      const prompt = promptDataset && (await datasetPrompt(promptDataset, library.hub, library.network, signal));
      if (prompt) assets.files[PROMPT] = encodeText(prompt);
      return convert(plan, identity, assets, folder, { signal, onProgress });
    },
  };
}

function sourceOf(origin: Origin, { hub, network }: Library, signal?: AbortSignal): Source | Promise<Source> {
  if (origin.kind === 'hub') return hubSource(origin.id, hub, network, signal);
  return origin.kind === 'url' ? new HttpSource(origin.url, network) : origin.local.source;
}

/** Reads only metadata. */
export async function openRelease(origin: Origin, library: Library, options: OpenOptions): Promise<Release> {
  const source = await sourceOf(origin, library, options.signal);
  const manifest = await unlessAbsent(readSmall(source, MANIFEST, options.signal));
  if (manifest) return convertedRelease(source, parseManifest(manifest, `${MANIFEST} of ${source.label}`));
  return checkpointRelease(source, origin, library, options).catch((error) => {
    if (!(error instanceof Absent)) throw error;
    throw new SeadError(error.code, `Found neither ${MANIFEST} nor a safetensors model. ${error.message}`);
  });
}

/** Fails before the work begins, where the platform says how much room there is. */
export function checkRoom(name: string, needed: number, free: number | undefined): void {
  if (free === undefined || needed <= free) return;
  const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;
  const message = `${name} needs ${megabytes(needed)} of storage, and ${megabytes(free)} are free.`;
  throw new SeadError('storage_failed', `${message} Free some space and try again.`);
}
