import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { serve } from './server.js';

export interface Behaviour {
  /** False ignores Range headers. */
  range?: boolean;
  /** False sends no CORS headers. */
  cors?: boolean;
  /** Answers unknown paths as a single-page app does. */
  spa?: boolean;
  /** Sees each file's bytes before they are sent. It may give others, or take over by giving the response. */
  intercept?: (file: {
    path: string;
    start: number;
    body: Buffer;
    request;
    response;
  }) => Buffer | ServerResponse | undefined;
}

function fileAt(path) {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : undefined;
}

/** Serves what `lookUp(path)` gives. `behaviour` can be changed while it runs, and `sent` adds up bytes by path. */
async function fileServer(lookUp, behaviour: Behaviour) {
  const sent = new Map<string, number>();
  const server = await serve((request, response) => {
    const path = new URL(request.url, 'http://host').pathname;
    if (behaviour.cors !== false) response.setHeader('access-control-allow-origin', '*');
    const whole = lookUp(path);
    if (!whole && behaviour.spa) return response.setHeader('content-type', 'text/html').end('<!DOCTYPE html><p>App');
    if (!whole) return response.writeHead(404).end();
    const asked = behaviour.range === false ? undefined : /^bytes=(\d+)-$/.exec(request.headers.range ?? '')?.[1];
    const start = Number(asked ?? 0);
    if (asked && start >= whole.length) return response.writeHead(416).end();
    if (asked) {
      response.statusCode = 206;
      response.setHeader('content-range', `bytes ${start}-${whole.length - 1}/${whole.length}`);
    }
    const changed = behaviour.intercept?.({ path, start, body: whole.subarray(start), request, response });
    if (changed === response) return;
    const body = changed ?? whole.subarray(start);
    sent.set(path, (sent.get(path) ?? 0) + body.length);
    response.end(body);
  });
  return { ...server, behaviour, sent };
}

/** A static host for `directory`, which it serves under /model/. It exposes no headers to other origins. */
export async function staticHost(directory: string, behaviour: Behaviour = {}) {
  const lookUp = (path) => (path.startsWith('/model/') ? fileAt(join(directory, path.slice(7))) : undefined);
  const server = await fileServer(lookUp, behaviour);
  return { ...server, model: `${server.url}/model/` };
}

function listing(directory) {
  const hash = (algorithm, ...parts) => parts.reduce((h, part) => h.update(part), createHash(algorithm)).digest('hex');
  const entries = readdirSync(directory).map((path) => {
    const body = fileAt(join(directory, path));
    if (!body) return { type: 'directory', path, oid: hash('sha1', path), size: 0 };
    const lfs = path.endsWith('.safetensors') ? { oid: hash('sha256', body), size: body.length } : undefined;
    return { type: 'file', path, size: body.length, oid: hash('sha1', `blob ${body.length}\0`, body), lfs };
  });
  return Buffer.from(JSON.stringify(entries));
}

/** A model hub. `repositories` maps `owner/name`, or `datasets/owner/name`, to a folder. */
export function fakeHub(repositories: Record<string, string>, behaviour: Behaviour = {}) {
  return fileServer((path) => {
    const listed = repositories[/^\/api\/models\/(.+)\/tree\/main$/.exec(path)?.[1]];
    if (listed) return listing(listed);
    const [, id, file] = /^\/(.+)\/resolve\/main\/(.+)$/.exec(path) ?? [];
    return repositories[id] && fileAt(join(repositories[id], file));
  }, behaviour);
}
