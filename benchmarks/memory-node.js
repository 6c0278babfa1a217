// A process of its own, so that its heap holds the gate and not the benchmark's tools. Prints samples as JSON.
import { dirname, join } from 'node:path';
import * as sead from 'sead';
import { start } from './decisions.js';

const [folder = '', conversations, calls] = process.argv.slice(2);
if (!globalThis.gc) throw new Error('Run this with --expose-gc.');
const run = await start(sead, folder, 'native', { audit: { file: join(dirname(folder), 'audit.jsonl') } });
const samples = [];
while (samples.length < Number(conversations)) {
  await run.converse(Number(calls));
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  samples.push({ "the model's process": (await run.memory()).process, "the gate's heap": heapUsed + external });
}
await run.close();
console.log(JSON.stringify(samples));
