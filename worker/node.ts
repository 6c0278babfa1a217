import { expose } from 'comlink';
import { transformersBackend } from '../src/engines/transformers/backend.js';
import { hostApi } from '../src/engines/worker/host.js';
import { processEndpoint } from '../src/node/engine/channel.js';
import { nodeSurroundings } from '../src/node/engine/surroundings.js';

process.on('disconnect', () => process.exit());

expose(
  hostApi(transformersBackend(nodeSurroundings)),
  processEndpoint(process, (message) => process.send?.(message)),
);
