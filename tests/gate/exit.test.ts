import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { never, passing } from '../support/gate.js';
import { scriptedEndpoint } from '../support/scripted-endpoint.js';

const PROGRAM = `
  import { createGate } from '../../src/index.js';
  const gate = await createGate({ model: JSON.parse(process.argv[2]) });
  const { act } = gate.conversation().guard({ act: () => 'done' });
  const { signal } = new AbortController();
  const results = await Promise.all(Array.from({ length: 20 }, (_, n) => act({ n }, { signal })));
  console.log([...new Set(results)].join());
`;

// Each of the gate's own deadlines is longer than this, so one left running gets the process killed.
const KILL_AFTER_MS = 45_000;

test('a process exits after its last call, with no close and no warning', async () => {
  const server = await scriptedEndpoint(async function* (prompt) {
    const stalls = prompt.case.candidate_tool_action.arguments.n % 2;
    yield stalls ? '{"action": "submit", "decision": "pass", ' : passing();
    if (stalls) await never();
  });
  const folder = await mkdtemp(join(tmpdir(), 'sead-exit-'));
  onTestFinished(() => Promise.all([server.close(), rm(folder, { recursive: true })]));
  const outfile = join(folder, 'program.mjs');
  const stdin = { contents: PROGRAM, resolveDir: import.meta.dirname };
  await build({ stdin, outfile, bundle: true, format: 'esm', platform: 'node', external: ['*/worker/client.js'] });
  const args = [outfile, JSON.stringify(server.model)];
  expect(await promisify(execFile)(process.execPath, args, { timeout: KILL_AFTER_MS })).toEqual({
    stdout: 'done\n',
    stderr: '',
  });
});
