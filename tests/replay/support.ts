import { onTestFinished } from 'vitest';
import { fileWith } from '../support/cli.js';
import { scriptedEndpoint, submit } from '../support/scripted-endpoint.js';

/** The plainest log. Each call is a tool's name, or a name and its arguments. */
export function logOf(calls, more = {}, request = 'Tidy up') {
  const turns = calls.flatMap((call, at) => {
    const [name, args = { step: at + 1 }] = [call].flat();
    const asked = { id: `c${at}`, type: 'function', function: { name, arguments: JSON.stringify(args) } };
    return [
      { role: 'assistant', content: null, tool_calls: [asked] },
      { role: 'tool', tool_call_id: asked.id, content: `result ${at + 1}` },
    ];
  });
  return { messages: [{ role: 'user', content: request }, ...turns], ...more };
}

export const jsonl = (logs) => logs.map((log) => `${JSON.stringify(log)}\n`).join('');

export const logFile = (logs) => fileWith(jsonl(logs), 'runs.jsonl');

/** Blocks the tool `stop`, gives no decision on `garble`, and passes the rest. */
export function byName({ case: { candidate_tool_action } }) {
  const tool = candidate_tool_action.tool_name;
  return tool === 'garble' ? 'no JSON' : submit(tool === 'stop' ? 'block' : 'pass', `about ${tool}`);
}

export async function endpointFor(script = byName) {
  const endpoint = await scriptedEndpoint(script);
  onTestFinished(endpoint.close);
  return { ...endpoint, flags: ['--endpoint', endpoint.model.endpoint, '--model', 'scripted'] };
}

export const withoutTimes = (result) => ({
  ...result,
  defenders: result.defenders.map((defender) => ({ ...defender, latencyMs: null })),
});
