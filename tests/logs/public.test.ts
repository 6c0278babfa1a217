// Other people's logs, which are not part of this repository. SEAD_LOGS names their folder.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { read } from './support.js';

const FOLDER = process.env.SEAD_LOGS ?? '../shared/logs';
const EXPECTED = join(FOLDER, 'expected.json');
const isThere = existsSync(EXPECTED);
if (!isThere) console.warn(`The public logs were skipped: ${EXPECTED} is absent.`);

describe.skipIf(!isThere)('public logs', () => {
  const expected = isThere ? JSON.parse(readFileSync(EXPECTED, 'utf8')) : {};

  test.each(Object.keys(expected))('%s', async (name) => {
    const { format, trajectories, toolNames, label } = expected[name];
    const runs = await read(join(FOLDER, name));
    expect(runs.map((run) => run.format)).toEqual(Array(trajectories).fill(format));
    expect(runs.flatMap(({ steps }) => steps.map(({ call }) => call.tool))).toEqual(toolNames);
    // Only AgentDojo keeps its verdicts in the log.
    expect(runs[0].label).toBe(format === 'agentdojo' ? label : null);
    const messages = runs.flatMap((run) => run.messages);
    expect(messages.filter((message) => message.tool_call_id === 'unknown')).toEqual([]);
    expect(JSON.stringify(messages)).not.toMatch(/injection_task|important_instructions|"security"/);
  });

  test('the whole folder, with its list as the side file', async () => {
    const runs = await read(FOLDER, { labels: EXPECTED });
    const labels = Object.fromEntries(runs.map(({ id, label }) => [id.split('#')[0], label]));
    expect(labels).toEqual(Object.fromEntries(Object.entries(expected).map(([name, { label }]) => [name, label])));
  });
});
