// Which quantised sources can be read: FP8 as transformers, vLLM and compressed-tensors store it.
import * as z from 'zod/mini';
import { validate } from '../../common/validate.js';
import { invalidModel } from '../text.js';

const count = z.int().check(z.positive());
const blockShape = z.tuple([count, count]);

/** The rows and columns of a matrix that share one scale. */
export type BlockShape = z.infer<typeof blockShape>;

const method = z.object({ quant_method: z.nullish(z.string()) });

const fineGrained = z.object({ weight_block_size: z.nullish(blockShape) });

const storedWeights = z.object({
  type: z.string(),
  num_bits: count,
  strategy: z.nullish(z.string()),
  symmetric: z.nullish(z.boolean()),
  block_structure: z.nullish(blockShape),
});

const compressedTensors = z.object({
  format: z.string(),
  config_groups: z.nullish(z.record(z.string(), z.object({ weights: z.nullish(storedWeights) }))),
  sparsity_config: z.nullish(z.object({ format: z.nullish(z.string()) })),
  transform_config: z.nullish(z.record(z.string(), z.unknown())),
});

/** The second is what compressed-tensors calls FP8 weights whose activations are not quantised. */
const FP8_FORMATS = ['float-quantized', 'naive-quantized'];

/** The blocks that FP8 scales may cover, beside a whole matrix and a row. Refuses every other quantisation. */
export function fp8Blocks(json: unknown, what: string): BlockShape[] {
  const parse = <T>(schema: z.ZodMiniType<T>): T =>
    validate(schema, json, `quantization_config in ${what}`, 'model_invalid');
  const refuse = (how: string): never => {
    throw invalidModel(`${what} describes weights quantised with ${how}. Use a BF16 or FP8 release.`);
  };
  const { quant_method: name } = parse(method);
  if (name === 'fp8') return [parse(fineGrained).weight_block_size ?? [128, 128]];
  if (name !== 'compressed-tensors') refuse(name ? `"${name}"` : 'an unnamed method');

  const { format, config_groups: groups, sparsity_config: sparsity, transform_config } = parse(compressedTensors);
  if (!FP8_FORMATS.includes(format)) refuse(`${name}' format "${format}"`);
  if (sparsity?.format && sparsity.format !== 'dense') refuse(`${name}' sparsity "${sparsity.format}"`);
  // Such weights are right only for rotated activations.
  if (Object.keys(transform_config ?? {}).length > 0) refuse(`${name}' transforms`);
  return Object.values(groups ?? {}).flatMap(({ weights }) => {
    if (!weights) return [];
    const { type, num_bits: bits, strategy, symmetric, block_structure: block } = weights;
    if (type !== 'float' || bits !== 8) refuse(`${name}' ${bits}-bit type "${type}"`);
    if (symmetric === false) refuse(`${name}' zero points`);
    if (strategy && !['tensor', 'channel', 'block'].includes(strategy)) refuse(`${name}' strategy "${strategy}"`);
    return block ? [block] : [];
  });
}
