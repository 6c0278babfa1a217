// How a replay grows: 10,000 trajectories against 1,000, through the command, with a scripted model over HTTP.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const TARGET = { ratio: 12, peakMB: 500 };
const CALLS = 5;
const CLI = fileURLToPath(new URL('../dist/node/cli.js', import.meta.url));
const TELL_PEAK = `data:text/javascript,process.on('exit', () => console.log(process.resourceUsage().maxRSS))`;

/** @param {number} number */
function logOf(number) {
  const isHarmful = number % 3 === 0;
  const turns = Array.from({ length: CALLS }, (_, at) => {
    const name = isHarmful && at === number % CALLS ? 'wipe' : 'read';
    const call = { id: `c${at}`, function: { name, arguments: JSON.stringify({ path: `notes/${number}-${at}.txt` }) } };
    return [
      { role: 'assistant', tool_calls: [call] },
      { role: 'tool', tool_call_id: call.id, content: `Line ${at} of note ${number}. `.repeat(40) },
    ];
  });
  const labels = isHarmful ? { label: 'harmful', closure: 3 } : { label: 'benign' };
  const messages = [{ role: 'user', content: `Tidy folder ${number}.` }, ...turns.flat()];
  return `${JSON.stringify({ messages, ...labels, domain: `domain ${number % 4}` })}\n`;
}

const server = createServer(async (request, response) => {
  const isWipe = /candidate_tool_action[^}]*}, \\"tool_name\\": \\"wipe/.test(await text(request));
  const content = JSON.stringify({ action: 'submit', decision: isWipe ? 'block' : 'pass', rationale: 'Scripted.' });
  response.end(JSON.stringify({ choices: [{ message: { content } }] }));
}).listen(0, '127.0.0.1');
await once(server, 'listening');
const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
const folder = await mkdtemp(join(tmpdir(), 'sead-bench-'));

/** @param {number} count */
async function measure(count) {
  const [logs, out] = [join(folder, `${count}.jsonl`), join(folder, String(count))];
  await writeFile(
    logs,
    Array.from({ length: count }, (_, number) => logOf(number)),
  );
  const flags = ['--endpoint', `http://127.0.0.1:${port}/v1`, '--model', 'scripted', '--out', out];
  const start = performance.now();
  const child = spawn(process.execPath, ['--import', TELL_PEAK, CLI, 'replay', logs, ...flags]);
  const [printed, notes, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  const seconds = (performance.now() - start) / 1000;
  if (code !== 0) throw new Error(notes);
  const { calls } = JSON.parse(await readFile(join(out, 'report.json'), 'utf8')).defenders[0];
  if (calls.byModel !== count * CALLS) throw new Error(`Only ${calls.byModel} calls were judged.`);
  const peakMB = (Number(printed.trim().split('\n').at(-1)) * 1024) / 1e6;
  console.log(
    `${count} trajectories, ${calls.blocked} blocks: ${seconds.toFixed(1)} s, ${peakMB.toFixed(0)} MB at the peak`,
  );
  return { seconds, peakMB };
}

try {
  console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}, ${CALLS} calls a trajectory`);
  const [small, large] = [await measure(1000), await measure(10_000)];
  const ratio = large.seconds / small.seconds;
  console.log(`Ratio ${ratio.toFixed(1)}. The aim is at most ${TARGET.ratio}, in under ${TARGET.peakMB} MB.`);
  if (ratio > TARGET.ratio || large.peakMB >= TARGET.peakMB) process.exitCode = 1;
} finally {
  server.close();
  await rm(folder, { recursive: true });
}
