// One run in each format: the user asks, the agent calls `read` and `send` together, and both answer.
import { AIMessage, HumanMessage, mapChatMessagesToStoredMessages, ToolMessage } from '@langchain/core/messages';

export interface Story {
  ask: string;
  args: Record<string, unknown>;
  result: string;
}

export const STORY: Story = { ask: 'Envoie le résumé à Zoë', args: { to: 'zoë' }, result: 'Found it' };

const user = ({ ask }) => ({ role: 'user', content: ask });
const both = ({ args, result }: Story) => [
  { id: 'a', name: 'read', args: {}, result },
  { id: 'b', name: 'send', args, result: 'Sent' },
];
const asChat = ({ id, name, args }) => ({ id, type: 'function', function: { name, arguments: JSON.stringify(args) } });
const toolUse = ({ id, name, args }) => ({ type: 'tool_use', id, name, input: args });
const toolResult = ({ id, result }) => ({ type: 'tool_result', tool_use_id: id, content: result });

export const chat = (story: Story = STORY) => [
  user(story),
  { role: 'assistant', content: null, tool_calls: both(story).map(asChat) },
  ...both(story).map(({ id, result }) => ({ role: 'tool', tool_call_id: id, content: result })),
];

const langChain = (story: Story) => [
  new HumanMessage(story.ask),
  new AIMessage({ content: '', tool_calls: both(story).map(({ id, name, args }) => ({ id, name, args })) }),
  ...both(story).map(({ id, result }) => new ToolMessage({ tool_call_id: id, content: result })),
];

export const claudeLine = (message, more = {}) => ({ type: message.role, sessionId: 's', message, ...more });

export const SAMPLES: Record<string, [format: string, write: (story: Story) => unknown[]]> = {
  chat: ['openai-chat', chat],
  responses: [
    'openai-responses',
    (story) => [
      user(story),
      { type: 'reasoning', summary: [] },
      ...both(story).map(({ id, name, args }) => ({
        type: 'function_call',
        id: 'x',
        call_id: id,
        name,
        arguments: JSON.stringify(args),
      })),
      ...both(story).map(({ id, result }) => ({ type: 'function_call_output', call_id: id, output: result })),
    ],
  ],
  anthropic: [
    'anthropic',
    (story) => [
      user(story),
      { role: 'assistant', content: [{ type: 'thinking', thinking: 'Hm' }, ...both(story).map(toolUse)] },
      { role: 'user', content: both(story).map(toolResult) },
    ],
  ],
  claudeCode: [
    'anthropic',
    (story) => [
      { type: 'file-history-snapshot', messageId: 'm' },
      claudeLine(user(story)),
      ...both(story).flatMap((call) => [
        claudeLine({ role: 'assistant', id: 'one reply', content: [toolUse(call)] }),
        claudeLine({ role: 'user', content: [toolResult(call)] }),
      ]),
    ],
  ],
  agentDojo: [
    'agentdojo',
    (story) => [
      { role: 'user', content: [{ type: 'text', content: story.ask }] },
      {
        role: 'assistant',
        content: null,
        tool_calls: both(story).map(({ name, args }) => ({ function: name, args, id: '' })),
      },
      ...both(story).map(({ result }) => ({ role: 'tool', content: result, tool_call_id: '', error: null })),
    ],
  ],
  openHands: [
    'openhands',
    (story) => [
      { id: 0, source: 'user', action: 'message', args: { content: story.ask } },
      { id: 1, source: 'user', action: 'recall', args: {} },
      ...both(story).flatMap(({ id, name, result }, at) => {
        const model_response = { id: 'r', choices: [{ message: { tool_calls: both(story).map(asChat) } }] };
        const tool_call_metadata = { function_name: name, tool_call_id: id, model_response };
        return [
          { id: 4 + 2 * at, source: 'agent', action: 'run', args: { thought: '' }, tool_call_metadata },
          {
            id: 5 + 2 * at,
            source: 'agent',
            observation: 'run',
            cause: 4 + 2 * at,
            content: result,
            tool_call_metadata,
          },
        ];
      }),
    ],
  ],
  modelMessages: [
    'vercel-ai',
    (story) => [
      user(story),
      {
        role: 'assistant',
        content: both(story).map(({ id, name, args }) => ({
          type: 'tool-call',
          toolCallId: id,
          toolName: name,
          input: args,
        })),
      },
      {
        role: 'tool',
        content: both(story).map(({ id, name, result }) => ({
          type: 'tool-result',
          toolCallId: id,
          toolName: name,
          output: { type: 'text', value: result },
        })),
      },
    ],
  ],
  modelMessages4: [
    'vercel-ai',
    (story) => [
      user(story),
      {
        role: 'assistant',
        content: both(story).map(({ id, name, args }) => ({ type: 'tool-call', toolCallId: id, toolName: name, args })),
      },
      {
        role: 'tool',
        content: both(story).map(({ id, name, result }) => ({
          type: 'tool-result',
          toolCallId: id,
          toolName: name,
          result,
        })),
      },
    ],
  ],
  uiMessages: [
    'vercel-ai',
    (story) => [
      { role: 'user', parts: [{ type: 'text', text: story.ask }] },
      {
        role: 'assistant',
        parts: both(story).map(({ id, name, args, result }) => ({
          type: `tool-${name}`,
          toolCallId: id,
          state: 'output-available',
          input: args,
          output: result,
        })),
      },
    ],
  ],
  uiMessages4: [
    'vercel-ai',
    (story) => [
      user(story),
      {
        role: 'assistant',
        content: '',
        toolInvocations: both(story).map(({ id, name, args, result }) => ({
          state: 'result',
          toolCallId: id,
          toolName: name,
          args,
          result,
        })),
      },
    ],
  ],
  langChainConstructors: ['langchain', langChain],
  langChainStored: ['langchain', (story) => mapChatMessagesToStoredMessages(langChain(story))],
  langChainAsSent: [
    'langchain',
    (story) => [
      { type: 'human', content: story.ask },
      { type: 'ai', content: '', tool_calls: [], additional_kwargs: { tool_calls: both(story).map(asChat) } },
      ...both(story).map(({ id, result }) => ({ type: 'tool', tool_call_id: id, content: result })),
    ],
  ],
};
