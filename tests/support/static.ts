import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { serve } from './server.js';

const TYPES = {
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.wasm': 'application/wasm',
  '.html': 'text/html',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

/** A static host. `mounts` maps each URL prefix to a folder, or a whole path to `{ text }`. `/` is an empty page. */
export function staticHost(mounts, headers = {}) {
  return serve(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://localhost');
    const head = (status, more = {}) => response.writeHead(status, { ...headers, ...more });
    const type = { 'content-type': TYPES[extname(pathname) || '.html'] ?? 'application/octet-stream' };
    const text =
      mounts[pathname]?.text ?? (pathname === '/' && !mounts['/'] ? '<!doctype html><title>test</title>' : undefined);
    if (text !== undefined) return head(200, type).end(text);
    const prefix = Object.keys(mounts).find((prefix) => prefix.endsWith('/') && pathname.startsWith(prefix));
    const file =
      prefix && join(mounts[prefix], pathname.slice(prefix.length), pathname.endsWith('/') ? 'index.html' : '');
    const found = file && (await stat(file).catch(() => undefined));
    if (!found?.isFile()) return head(404).end();
    createReadStream(file).pipe(head(200, { ...type, 'content-length': found.size }));
  });
}
