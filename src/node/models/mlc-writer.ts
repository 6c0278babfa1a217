import { basename, dirname, resolve } from 'node:path';
import { SeadError } from '../../common/errors.js';
import { NETWORK } from '../../models/http.js';
import { chooseLibrary, type LibraryFile, libraryAt, PREBUILT_LIBRARY } from '../../models/mlc/choose-library.js';
import { MLC_PATHS, writeMlc } from '../../models/mlc/write.js';
import type { Release } from '../../models/release.js';
import type { ConvertOptions, Writer } from './convert-model.js';
import { diskSource } from './disk.js';

function libraryFile(ref: string): LibraryFile {
  if (/^https?:\/\//i.test(ref)) return libraryAt(ref, NETWORK);
  const path = resolve(ref);
  return { source: diskSource(dirname(path)), path: basename(path), label: ref };
}

/** Fetches and checks the model library first, as the weights take far longer. */
export async function mlcWriter({ facts, decoder }: Release, { library, signal }: ConvertOptions): Promise<Writer> {
  if (!decoder || !facts.quantized) {
    throw new SeadError('invalid_options', 'MLC weights have 4 bits. Convert safetensors, without --no-quantize.');
  }
  const chosen = await chooseLibrary(
    { name: facts.name, decoder: await decoder(signal) },
    {
      given: library === undefined ? undefined : libraryFile(library),
      prebuilt: libraryAt(PREBUILT_LIBRARY, NETWORK),
      signal,
    },
  );
  return { paths: MLC_PATHS, write: (onnx, folder, options) => writeMlc(chosen, onnx, folder, options) };
}
