import { expose } from 'comlink';
import { localBackend } from '../src/engines/worker/backend.js';
import { hostApi } from '../src/engines/worker/host.js';
import { processEndpoint } from '../src/node/engine/channel.js';
import { nodeSurroundings } from '../src/node/engine/surroundings.js';

process.on('disconnect', () => process.exit());

expose(
  hostApi(localBackend(nodeSurroundings)),
  processEndpoint(process, (message) => process.send?.(message)),
);
