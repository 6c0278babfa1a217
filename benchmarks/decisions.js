// Runs in Node and in a page: conversations through the real gate and a local model, with no two alike in length.

const WORDS = 'move the draft into a folder that only its owner can read and tell me when it is done'.split(' ');

/**
 * @param {typeof import('sead')} sead
 * @param {string} folder
 * @param {'webgpu' | 'native'} device
 * @param {import('sead').GateOptions} options
 */
export async function start({ createGate, loadModel }, folder, device, options) {
  let seed = 1;
  const words = (/** @type {number} */ most) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return Array.from({ length: 1 + (seed % most) }, (_, at) => WORDS[(seed + at * 7) % WORDS.length]).join(' ');
  };
  const model = /** @type {import('../src/engines/shared-model.js').SharedModel} */ (
    await loadModel(folder, { device, contextTokens: 2048 })
  );
  // A random model's reply is noise, and this is about the least room in which the grammar can close any.
  const gate = await createGate({ model, maxSteps: 1, maxTokensPerStep: 120, timeoutMs: 600_000, ...options });
  const info = await gate.load();
  let decisions = 0;
  return {
    info,
    /** Every call is judged, and then runs whatever the verdict, so that its result joins the history. */
    async converse(/** @type {number} */ calls) {
      /** @type {import('sead').ChatMessage[]} */
      const messages = [{ role: 'user', content: words(20) }];
      const chat = gate.conversation();
      for (let made = 0; made < calls; made++) {
        const [id, args] = [String(++decisions), { note: words(6) }];
        chat.sync(messages);
        const verdict = await chat.check({ tool: 'move', arguments: args });
        if (verdict.decidedBy !== 'model') throw new Error(`Decision ${id}: ${verdict.rationale}`);
        const call = { id, type: 'function', function: { name: 'move', arguments: JSON.stringify(args) } };
        messages.push(
          { role: 'assistant', tool_calls: [call] },
          { role: 'tool', tool_call_id: id, content: words(12) },
        );
      }
      await model.idle();
    },
    memory: async () => (await model.engine?.memory?.()) ?? {},
    close: () => gate.close().then(() => model.close()),
  };
}
