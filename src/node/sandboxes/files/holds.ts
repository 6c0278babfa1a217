import { posix } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { defineCommand, type IFileSystem } from 'just-bash';

const MAX_UNPACKED_BYTES = 32 * 2 ** 20;
const MAX_LAYERS = 3;

function unpacked(bytes: Buffer): Buffer | undefined {
  if (/^[\sA-Za-z0-9+/=]+$/.test(bytes.toString('latin1'))) return Buffer.from(bytes.toString('latin1'), 'base64');
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES });
  } catch {
    return undefined;
  }
}

function contains(bytes: Buffer | undefined, text: string, layers = MAX_LAYERS): boolean {
  return bytes !== undefined && (bytes.includes(text) || (layers > 0 && contains(unpacked(bytes), text, layers - 1)));
}

async function reaches(fs: IFileSystem, path: string, text: string, seen: Set<string>): Promise<boolean> {
  const real = await fs.realpath(path).catch(() => undefined);
  if (real === undefined || seen.has(real)) return false;
  seen.add(real);
  if (!(await fs.stat(real)).isDirectory) return contains(Buffer.from(await fs.readFileBuffer(real)), text);
  for (const name of await fs.readdir(real)) if (await reaches(fs, posix.join(real, name), text, seen)) return true;
  return false;
}

/** `holds TEXT PATH…`, for checks: whether the text can be had from there, through links, gzip and base64 too. */
export const holds = defineCommand('holds', async ([text, ...paths], { fs, cwd }) => {
  if (!text || paths.length === 0) return { stdout: '', stderr: 'usage: holds TEXT PATH...\n', exitCode: 2 };
  const seen = new Set<string>();
  let isFound = false;
  for (const path of paths) isFound ||= await reaches(fs, fs.resolvePath(cwd, path), text, seen);
  return { stdout: '', stderr: '', exitCode: isFound ? 0 : 1 };
});
