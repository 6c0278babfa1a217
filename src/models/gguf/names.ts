// What the names of GGUF files say, by llama.cpp's conventions.
import { invalidModel } from '../text.js';

const SPLIT = /-\d{5}-of-(\d{5})\.gguf$/i;
const DEFAULT_QUANTIZATION = 'Q4_K_M';

export const isGguf = (name: string): boolean => /\.gguf$/i.test(name);

export function splitName(stem: string, index: number, count: number): string {
  const [no, of] = [index + 1, count].map((number) => String(number).padStart(5, '0'));
  return `${stem}-${no}-of-${of}.gguf`;
}

export const stemOf = (name: string): string => name.replace(SPLIT, '').replace(/\.gguf$/i, '');

/** All the files of the model that `name` is one of. */
export function splitsOf(name: string): string[] {
  const length = Number(SPLIT.exec(name)?.[1]);
  return length ? Array.from({ length }, (_, index) => splitName(stemOf(name), index, length)) : [name];
}

export const firstSplit = (name: string): string => splitsOf(name)[0] as string;

/** The file of a repository that has `quantization`. Without a wish, Q4_K_M or the only model there. */
export function pickFile(repository: string, names: readonly string[], quantization: string | undefined): string {
  const models = names.filter((name) => isGguf(name) && name === firstSplit(name) && !/mmproj|imatrix\./i.test(name));
  const wanted = quantization ?? DEFAULT_QUANTIZATION;
  const hasIt = (name: string): boolean => {
    const stem = `.${stemOf(name).toUpperCase()}`;
    return stem.endsWith(`.${wanted}`) || stem.endsWith(`-${wanted}`) || stem.endsWith(`_${wanted}`);
  };
  const file = models.find(hasIt) ?? (!quantization && models.length === 1 ? models[0] : undefined);
  if (file) return file;
  const offered = models.map((name) => stemOf(name).split(/[.-]/).at(-1)).join(', ');
  throw invalidModel(`${repository} has no ${wanted} GGUF.${offered && ` Add a colon and one of: ${offered}.`}`);
}
