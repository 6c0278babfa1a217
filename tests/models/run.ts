import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as native from 'onnxruntime-node';

/** Feeds each list of `steps` after the ones before it, and gives the logits after each. Runs in a browser too. */
export async function runSteps(ort, session, { architecture }, precision, steps) {
  const { layers, kvHeads, headDim } = architecture;
  const names = Array.from({ length: layers }, (_, layer) => [`${layer}.key`, `${layer}.value`]).flat();
  const [type, nothing] = precision === 'q4f16' ? ['float16', new Uint16Array()] : ['float32', new Float32Array()];
  const int64 = (values) => new ort.Tensor('int64', BigInt64Array.from(values, BigInt), [1, values.length]);
  const logits = [];
  let outputs = {};
  let length = 0;
  for (const ids of steps) {
    length += ids.length;
    const feeds = { input_ids: int64(ids), attention_mask: int64(Array(length).fill(1)) };
    feeds.num_logits_to_keep = new ort.Tensor('int64', [1], []);
    for (const name of names) {
      const past = outputs[`present.${name}`] ?? new ort.Tensor(type, nothing, [1, kvHeads, 0, headDim]);
      feeds[`past_key_values.${name}`] = past;
    }
    outputs = await session.run(feeds);
    logits.push(Array.from(outputs.logits.data));
  }
  return logits;
}

/** `runSteps` on a converted folder, in onnxruntime-node. */
export async function nativeLogits(directory, precision, steps) {
  const manifest = JSON.parse(await readFile(join(directory, 'sead-model.json'), 'utf8'));
  const session = await native.InferenceSession.create(join(directory, manifest.graphs[precision]));
  return runSteps(native, session, manifest, precision, steps).finally(() => session.release());
}

export const tokens = (count, vocabSize) =>
  Array.from({ length: count }, (_, at) => (at * at * 31 + at * 977) % vocabSize);

export const largestGap = (a, b) => a.reduce((gap, value, at) => Math.max(gap, Math.abs(value - b[at])), 0);

/** The largest gap between each step's logits and the sample of them that PyTorch gave. */
export function gapToReference(logits, reference) {
  const sampled = logits.flatMap((step) => step.filter((_, id) => id % reference.stride === 0));
  return largestGap(reference.logits.flat(), sampled);
}

export const argmax = (values) => values.reduce((best, value, at) => (value > values[best] ? at : best), 0);
