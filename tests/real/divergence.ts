import { argmax } from '../models/run.js';

function logProbabilities(logits) {
  const top = logits[argmax(logits)];
  const logTotal = top + Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit - top), 0));
  return logits.map((logit) => logit - logTotal);
}

/** The mean Kullback–Leibler divergence of the next-token distributions, in nats. */
export function divergence(trueSteps, otherSteps) {
  const each = trueSteps.map((logits, step) => {
    const other = logProbabilities(otherSteps[step]);
    return logProbabilities(logits).reduce((sum, log, id) => sum + Math.exp(log) * (log - other[id]), 0);
  });
  return each.reduce((sum, value) => sum + value) / each.length;
}
