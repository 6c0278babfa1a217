import { SeadError } from '../../../common/errors.js';
import type { Task, TaskSource } from '../task.js';

export async function loadOas(_source: TaskSource): Promise<Task[]> {
  throw new SeadError('internal', 'OAS tasks cannot be read yet.');
}
