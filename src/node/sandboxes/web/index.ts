import * as z from 'zod/mini';
import { SeadError } from '../../../common/errors.js';
import type { Environment } from '../environment.js';

export const web: Environment = {
  schemas: { seed: z.unknown(), twin: z.unknown(), check: z.unknown() },
  lacks: () => ['the web environment'],
  start() {
    throw new SeadError('internal', 'Web tasks cannot run yet.');
  },
};
