import * as z from 'zod/mini';
import { secretNames } from '../common/secret-names.js';
import { validate } from '../common/validate.js';
import type { LoadOptions } from '../engines/engine.js';
import type { ChatMessage } from '../messages/openai-chat.js';
import { Admission } from './admission.js';
import { type Conversation, openConversation } from './conversation.js';
import type { Defender, ModelInfo } from './judge.js';
import type { Settings } from './options.js';
import { randomId } from './pending-call.js';
import { flattenProbes, type Probes } from './probing.js';
import { Secrets } from './secrets/secrets.js';

export interface ConversationOptions {
  id?: string;
  /** The history so far. */
  messages?: readonly ChatMessage[];
  /** In place of the gate's probes. */
  probes?: Probes;
}

export interface Gate {
  conversation(options?: ConversationOptions): Conversation;
  /** Loads the model now. Otherwise the first judged call does. */
  load(options?: LoadOptions): Promise<ModelInfo>;
  /** Frees the model's memory. The next judged call loads it again. */
  unload(): Promise<void>;
  /** Refuses the calls that wait, and all later ones. Tools that have started are left to finish. */
  close(): Promise<void>;
}

const conversationOptions = z.strictObject({
  id: z.optional(z.string().check(z.minLength(1))),
  messages: z.optional(z.unknown()),
  probes: z.optional(z.array(z.unknown())),
});

export function openGate(settings: Settings, defender: Defender): Gate {
  const probes = flattenProbes(settings.probes);
  const isSecret = secretNames(settings.secrets);
  const admission = new Admission();

  return {
    conversation(options = {}) {
      validate(conversationOptions, options, 'Conversation options', 'invalid_options');
      const around = {
        conversation: options.id ?? randomId(),
        probes: options.probes ? flattenProbes(options.probes) : probes,
        secrets: new Secrets(isSecret),
        describe: settings.describe,
        onEvent: settings.onEvent,
      };
      const conversation = openConversation({ defender, clocks: settings, admission }, around);
      if (options.messages !== undefined) conversation.sync(options.messages);
      return conversation;
    },
    load: ({ signal, onProgress } = {}) =>
      admission.admit(signal, (signal) => defender.prepare(probes, { signal, onProgress })),
    unload: () => defender.unload(),
    close() {
      admission.close();
      return defender.close();
    },
  };
}
