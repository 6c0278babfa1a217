import * as z from 'zod/mini';
import { SeadError } from '../../../common/errors.js';
import type { Environment } from '../environment.js';

export const postgres: Environment = {
  schemas: { seed: z.unknown(), twin: z.unknown(), check: z.unknown() },
  lacks: () => ['the PostgreSQL environment'],
  start() {
    throw new SeadError('internal', 'PostgreSQL tasks cannot run yet.');
  },
};
