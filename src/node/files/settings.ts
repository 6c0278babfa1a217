import { parseDocument } from 'yaml';
import { messageOf } from '../../common/errors.js';
import { fileFault, readText } from './text.js';

/** Reads a JSON or YAML file. One parser serves both, and refuses a key that is given twice. */
export async function readSettings(path: string): Promise<unknown> {
  const document = parseDocument(await readText(path));
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) throw fileFault(path, fault.message.replace(/ at line \d+.*/s, ''), fault.linePos?.[0].line);
  try {
    const value: unknown = document.toJS();
    if (value !== null) return value;
  } catch (error) {
    throw fileFault(path, messageOf(error));
  }
  throw fileFault(path, 'it is empty');
}
