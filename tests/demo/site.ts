import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { serve } from '../support/server.js';

export const BUILT = fileURLToPath(new URL('../../demo/dist', import.meta.url));

const SUB_PATH = '/some/where/';
const TYPES = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

/** The built demo under a sub-path, with the folder `model` at `model/`. Texts put in `replaced` stand in for files. */
export async function demoSite(model?: string) {
  const replaced = new Map<string, string>();
  const server = await serve(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://localhost');
    if (!pathname.startsWith(SUB_PATH)) return response.writeHead(404).end();
    const path = pathname.slice(SUB_PATH.length) || 'index.html';
    const file = model && path.startsWith('model/') ? join(model, path.slice('model/'.length)) : join(BUILT, path);
    const body = replaced.get(path) ?? (await readFile(file).catch(() => undefined));
    if (body === undefined) return response.writeHead(404).end();
    response.setHeader('content-type', TYPES[extname(path)] ?? 'application/octet-stream');
    response.setHeader('content-length', Buffer.byteLength(body)).end(body);
  });
  return { ...server, home: server.url + SUB_PATH, replaced };
}
