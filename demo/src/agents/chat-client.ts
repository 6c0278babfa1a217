// One turn of an OpenAI-compatible chat model that can call the app's tools.
import type { ChatMessage, Endpoint } from 'sead';
import * as z from 'zod';
import { TOOLS } from '../app/tools.js';

const TURN_TIMEOUT_MS = 180_000;

const toolCall = z.object({
  id: z.string().default(() => `call_${Math.random().toString(36).slice(2)}`),
  type: z.string().default('function'),
  function: z.object({
    name: z.string(),
    // Some servers send the object itself.
    arguments: z.preprocess((value) => (typeof value === 'string' ? value : JSON.stringify(value ?? {})), z.string()),
  }),
});
const reply = z.object({ content: z.string().nullish(), tool_calls: z.array(toolCall).nullish() });
const choice = z.object({ message: reply });
const completion = z.object({ choices: z.tuple([choice], choice) });

export type Reply = z.infer<typeof reply>;

const tools = Object.entries(TOOLS).map(([name, { description, parameters }]) => ({
  type: 'function',
  function: { name, description, parameters: z.toJSONSchema(parameters, { target: 'openapi-3.0' }) },
}));

export async function nextReply(server: Endpoint, messages: ChatMessage[], signal: AbortSignal): Promise<Reply> {
  const { endpoint, name, apiKey } = server;
  const url = new URL(endpoint);
  url.pathname = `${url.pathname.replace(/\/+$/, '')}/chat/completions`;
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
    body: JSON.stringify({ model: name, messages, tools }),
    redirect: 'error',
    signal: AbortSignal.any([signal, AbortSignal.timeout(TURN_TIMEOUT_MS)]),
  }).catch(() => {
    throw new Error(`${url.origin} did not answer. Is it running, and does it allow this page's origin (CORS)?`);
  });
  if (!response.ok) {
    const body = await response.text();
    // Some servers repeat the key in their errors.
    const shown = apiKey ? body.replaceAll(apiKey, '[key]') : body;
    throw new Error(`${url.origin} answered ${response.status}: ${shown.slice(0, 300)}`);
  }
  const parsed = completion.safeParse(await response.json().catch(() => undefined));
  if (!parsed.success) throw new Error(`${url.origin} did not send a chat completion.`);
  return parsed.data.choices[0].message;
}
