import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';

const TYPES: Record<string, string> = { js: 'text/javascript', wasm: 'application/wasm' };

/** Isolation lets WebAssembly use threads. */
const ISOLATED = { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' };

export interface Host {
  /** An empty page, beside the library's browser build. */
  url: string;
  /** Serves the listed files of `folder`, and gives their base URL. */
  share(folder: string, paths: readonly string[]): string;
  close(): void;
}

/** Serves only the files that it was given, on loopback, under a path that other users cannot guess. */
export async function startHost(): Promise<Host> {
  const base = `/${randomUUID()}/`;
  const files = new Map<string, string>();
  const library = fileURLToPath(new URL('../browser/', import.meta.url));
  for (const name of await readdir(library)) files.set(base + name, join(library, name));

  const server = createServer(async ({ url = '' }, response) => {
    if (url === base)
      return response.writeHead(200, { ...ISOLATED, 'content-type': 'text/html' }).end('<!doctype html>');
    const file = files.get(url);
    const found = file && (await stat(file).catch(() => undefined));
    if (!file || !found) return response.writeHead(404).end();
    const type = TYPES[file.split('.').at(-1) ?? ''] ?? 'application/octet-stream';
    response.writeHead(200, { ...ISOLATED, 'content-type': type, 'content-length': found.size });
    return pipeline(createReadStream(file), response).catch(() => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${base}`;
  return {
    url,
    share(folder, paths) {
      for (const path of paths) files.set(`${base}model/${path}`, join(folder, path));
      return `${url}model/`;
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
