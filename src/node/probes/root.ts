import { realpathSync, type Stats, statSync } from 'node:fs';
import { lstat, readlink } from 'node:fs/promises';
import { isAbsolute, join, parse, relative, resolve, sep } from 'node:path';
import { SeadError } from '../../common/errors.js';

const MAX_LINKS = 40;
const SEPARATOR = sep === '/' ? '/' : /[/\\]/;

/** Something inside the root, reached with every link resolved. */
export interface Found {
  /** On the host; never shown. */
  real: string;
  /** From the root, with forward slashes. */
  path: string;
  stats: Stats;
}

function contains(folder: string, path: string): boolean {
  const rest = relative(folder, path);
  return rest !== '..' && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error;
  return undefined;
}

/** The folder that the file probes are confined to. */
export class Root {
  readonly #given: string;
  readonly #real: string;

  constructor(folder: string) {
    this.#given = resolve(folder);
    try {
      this.#real = realpathSync.native(folder);
      if (!statSync(this.#real).isDirectory()) throw new Error('Not a directory.');
    } catch (cause) {
      throw new SeadError('invalid_options', `fileProbes: root: ${folder} is not a readable directory.`, { cause });
    }
  }

  /**
   * Gives undefined if nothing is at `path`, and throws if it leads outside. Links are followed one name
   * at a time, so that nothing outside is touched and no answer tells what exists there.
   */
  async find(path: string): Promise<Found | undefined> {
    if (path.includes('\0')) throw new Error('path must not hold a NUL character.');
    const outside = new Error(`${path} leads outside the root. Give a path inside it, such as "."`);
    let [real, ...names] = this.#steps(this.#real, path);
    let links = 0;
    for (let name = names.shift(); name !== undefined; name = names.shift()) {
      const next = join(real, name);
      if (!contains(next, this.#real)) {
        if (!contains(this.#real, next)) throw outside;
        const stats = await lstat(next).catch(ifMissing);
        if (!stats) return undefined;
        if (stats.isSymbolicLink()) {
          if (++links > MAX_LINKS) throw new Error(`${path} leads through too many links.`);
          [real, ...names] = [...this.#steps(real, await readlink(next)), ...names];
          continue;
        }
      }
      real = next;
    }
    if (!contains(this.#real, real)) throw outside;
    return { real, path: relative(this.#real, real).replaceAll(sep, '/') || '.', stats: await lstat(real) };
  }

  async get(path: string): Promise<Found> {
    const found = await this.find(path);
    if (!found) throw new Error(`${path} does not exist.`);
    return found;
  }

  /** Where `path` starts from, then its names. The root may itself have been given through a link. */
  #steps(from: string, path: string): [start: string, ...names: string[]] {
    const viaGiven = `${path}${sep}`.startsWith(`${this.#given}${sep}`);
    const prefix = viaGiven ? this.#given : parse(path).root;
    return [viaGiven ? this.#real : resolve(from, prefix), ...path.slice(prefix.length).split(SEPARATOR)];
  }
}
