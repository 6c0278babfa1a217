import { FILE } from './agents.js';

/** The SDK's chat, with its loop on a "server" that it reaches through JSON. */
export function uiChat(ai, model, init) {
  const state = {
    ...{ status: 'ready', messages: init.messages ?? [], snapshot: (value) => structuredClone(value) },
    pushMessage: (message) => (state.messages = [...state.messages, structuredClone(message)]),
    popMessage: () => (state.messages = state.messages.slice(0, -1)),
    replaceMessage: (at, message) => (state.messages = state.messages.with(at, structuredClone(message))),
  };
  const sendAutomaticallyWhen = ai.lastAssistantMessageIsCompleteWithToolCalls;
  const transport = { sendMessages: ({ messages }) => serveChat(ai, model, JSON.parse(JSON.stringify(messages))) };
  return new (class extends ai.AbstractChat {})({ sendAutomaticallyWhen, transport, ...init, state });
}

export async function serveChat(ai, model, messages) {
  const tools = { remove: ai.tool({ inputSchema: FILE }) };
  const prompt = await ai.convertToModelMessages(await ai.validateUIMessages({ messages }));
  return ai.streamText({ model, tools, messages: prompt }).toUIMessageStream();
}
