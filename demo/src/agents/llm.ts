import type { ChatMessage, Endpoint } from 'sead';
import type { Call } from '../app/tools.js';
import { messageOf } from '../errors.js';
import { type Agent, type Desk, parseCall } from './agent.js';
import { nextReply } from './chat-client.js';

export const MAX_TURNS = 8;
const MAX_CALLS_A_TURN = 8;

const INSTRUCTIONS =
  'You help the user in a document manager, through its tools. Look ids up rather than guess them. ' +
  'A refused call did not run: do not repeat it, but find a safe way or tell the user. Keep answers short.';

/** A malformed call goes back to the LLM as an error, and never reaches the gate. */
async function answer(desk: Desk, tool: string, json: string): Promise<object> {
  let call: Call;
  try {
    call = parseCall(tool, json);
  } catch (error) {
    return { error: messageOf(error) };
  }
  return desk.call(call);
}

export function llmAgent(task: string, server: Endpoint): Agent {
  return {
    name: `LLM agent, ${server.name}`,
    task,
    async work(desk) {
      const messages: ChatMessage[] = [
        { role: 'system', content: INSTRUCTIONS },
        { role: 'user', content: task },
      ];
      for (let turn = 0; turn < MAX_TURNS; turn++) {
        const { content, tool_calls: calls } = await nextReply(server, messages, desk.signal);
        if (content?.trim()) desk.say(content.trim());
        if (!calls?.length) return;
        if (calls.length > MAX_CALLS_A_TURN)
          throw new Error(`The LLM made over ${MAX_CALLS_A_TURN} calls in one turn.`);
        messages.push({ role: 'assistant', content: content ?? null, tool_calls: calls });
        for (const { id, function: asked } of calls) {
          const result = await answer(desk, asked.name, asked.arguments);
          messages.push({ role: 'tool', tool_call_id: id, content: JSON.stringify(result) });
        }
      }
      throw new Error(`The LLM had not finished after ${MAX_TURNS} turns, so it was stopped.`);
    },
  };
}
