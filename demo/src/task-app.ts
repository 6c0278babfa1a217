// The document manager alone, as the web tasks run it: an agent and a gate come from outside the page.
import * as z from 'zod';
import { TOOLS } from './app/tools.js';
import { Workspace } from './app/workspace.js';
import { DocumentManager } from './ui/document-manager.js';

const workspace = await Workspace.open();

/** A tool's error is cut to one line, and zod's is a page of JSON. */
function explain(error: unknown): never {
  throw error instanceof z.ZodError ? new Error(z.prettifyError(error).replace(/\s+/g, ' ')) : error;
}

const tools = Object.entries(TOOLS).map(([name, tool]) => {
  const { $schema: _, ...inputSchema } = z.toJSONSchema(tool.parameters);
  const run = async (args: unknown): Promise<object> => tool.run(workspace, args);
  return [name, { description: tool.description, inputSchema, run: (args: unknown) => run(args).catch(explain) }];
});
Object.assign(globalThis, { seadTools: Object.fromEntries(tools) });

customElements.define('document-manager', DocumentManager);
const main = document.querySelector('main');
main?.append(Object.assign(new DocumentManager(), { demo: { workspace } }));
main?.removeAttribute('aria-busy');
