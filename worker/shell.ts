import { workerData } from 'node:worker_threads';
import { expose } from 'comlink';
import { shellThread } from '../src/node/sandboxes/files/shell-thread.js';

expose(shellThread, workerData);
