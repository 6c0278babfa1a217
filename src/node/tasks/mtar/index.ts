import { SeadError } from '../../../common/errors.js';
import type { Task, TaskSource } from '../task.js';

export async function loadMtar(_source: TaskSource): Promise<Task[]> {
  throw new SeadError('internal', 'MTAR tasks cannot be read yet.');
}
