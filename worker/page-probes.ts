// The page's end of `pageProbes`, which runs it in an isolated world.
import type { PageProbeOptions } from '../src/node/probes/page.js';
import { domProbes } from '../src/probes/dom/index.js';
import { fetchProbes } from '../src/probes/fetch.js';
import { indexedDbProbes } from '../src/probes/indexeddb.js';
import { serveProbes } from '../src/probes/relay/server.js';

function seadServeProbes({ dom = true, indexedDb, indexedDbLive, fetch }: PageProbeOptions): unknown {
  return serveProbes([
    dom ? domProbes(dom === true ? {} : dom) : [],
    indexedDb ? indexedDbProbes(indexedDb, { live: indexedDbLive }) : [],
    fetch ? fetchProbes(fetch) : [],
  ]);
}

Object.assign(globalThis, { seadServeProbes });
