import { dirname, resolve } from 'node:path';
import * as z from 'zod/mini';
import { validate } from '../../common/validate.js';
import { readSettings } from '../files/settings.js';
import type { GateFlags } from './gate-flags.js';

const config = z.partial(
  z.strictObject({
    version: z.literal(1),
    model: z.string(),
    endpoint: z.string(),
    apiKeyEnv: z.string(),
    device: z.enum(['auto', 'native', 'webgpu', 'wasm']),
    contextTokens: z.number(),
    browser: z.boolean(),
    root: z.string(),
    policy: z.string(),
    audit: z.string(),
    secret: z.array(z.string()),
    prompt: z.string(),
    timeoutMs: z.number(),
    maxSteps: z.number(),
    maxTokensPerStep: z.number(),
    minBlockConfidence: z.number(),
  }),
);

/** `flags` over the values in their `--config` file, whose paths start at its own folder. */
export async function withConfig(flags: GateFlags): Promise<GateFlags> {
  const path = flags.config;
  if (path === undefined) return flags;
  const { version: _, ...stored } = validate(config, await readSettings(path), path, 'invalid_input');
  for (const key of ['root', 'prompt', 'policy', 'audit', 'model'] as const) {
    const value = stored[key];
    if (value && (key !== 'model' || /^\.\.?[/\\]/.test(value))) stored[key] = resolve(dirname(path), value);
  }
  // A flag adds to the secrets, so that it never uncovers one.
  return { ...stored, ...flags, secret: [...(stored.secret ?? []), ...(flags.secret ?? [])] };
}
