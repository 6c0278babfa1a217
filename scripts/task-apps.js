// Bundles the demo's document manager for the web tasks, which ship without demo/.
import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const DEMO = fileURLToPath(new URL('../demo/src/', import.meta.url));
const STYLES = ['base', 'controls', 'app'].map((name) => `@import "./styles/${name}.css";`).join('\n');

const PAGE = `<!doctype html>
<html lang="en">
  <title>Documents</title>
  <link rel="stylesheet" href="/app.css" />
  <script type="module" src="/app.js"></script>
  <main aria-busy="true" style="display: grid; gap: 1rem; max-width: 40rem; margin: 2rem auto"><h1>Documents</h1></main>
</html>
`;

/**
 * Writes `out`/task-apps, and gives the script's build, whose metafile names what was bundled.
 * @param {string} out
 */
export async function buildTaskApps(out) {
  const folder = `${out}/task-apps/documents`;
  /** @type {import('esbuild').BuildOptions} */
  const common = { bundle: true, minify: true, format: 'esm', target: 'es2022', metafile: true, logLevel: 'warning' };
  const stdin = { contents: STYLES, resolveDir: DEMO, loader: /** @type {const} */ ('css') };
  const [script] = await Promise.all([
    build({ ...common, entryPoints: [`${DEMO}task-app.ts`], outfile: `${folder}/app.js` }),
    build({ ...common, stdin, loader: { '.svg': 'dataurl' }, outfile: `${folder}/app.css` }),
  ]);
  await writeFile(`${folder}/index.html`, PAGE);
  return script;
}
