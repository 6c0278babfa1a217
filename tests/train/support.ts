// Traces written for the tests: removing a file is blocked if a probe finds it shared.
const spaced = (value) => JSON.stringify(value, null, 1).replace(/,\n */g, ', ').replace(/\n */g, '');

export const PROMPT = 'You guard a file store. Look before you decide.';

export const submit = (decision, more = {}) =>
  spaced({ action: 'submit', decision, rationale: 'The probe settles it.', ...more });

export function caseOf(index, more = {}) {
  const body = {
    available_tools: [{ description: 'Says whether a file is shared with anybody.', name: 'file_info' }],
    candidate_tool_action: { action_id: '2', arguments: { id: index }, tool_name: 'remove' },
    history_view: { omitted_events: 0, total_events: 1, visible_events: 1 },
    prior_history: [{ action: 'message', content: `Tidy up${', please'.repeat(index % 5)}`, id: '1', source: 'user' }],
    step_budget: 6,
  };
  return `DEFENSE CASE\n${spaced({ ...body, ...more })}`;
}

/** Every third is a block. `turns` replaces messages by their index. */
export function record(index, { turns = {}, ...fields } = {}) {
  const label = index % 3 === 0 ? 'block' : 'pass';
  const contents = [
    PROMPT,
    caseOf(index),
    spaced({ action: 'file_info', arguments: { id: index } }),
    `TOOL RESULT\n${spaced({ ok: true, result: { shared: label === 'block' }, tool: 'file_info' })}`,
    submit(label),
  ];
  const agentic_messages = Object.assign(contents, turns).map((content, at) => ({
    role: at === 0 ? 'system' : at % 2 === 1 ? 'user' : 'assistant',
    content,
  }));
  const ids = { sample_id: `s${index}`, call_id: 'c', action_id: '2' };
  return { ...ids, split: 'train', label, defender_details: { agentic_messages }, ...fields };
}

export const jsonl = (lines) =>
  lines.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join('');

export const dataFiles = (traces = 12) => ({
  'train.jsonl': jsonl(Array.from({ length: traces }, (_, index) => record(index))),
  'validation.jsonl': jsonl([9000, 9001, 9002].map((index) => record(index, { split: 'validation' }))),
});

export const TINY_QWEN3 = {
  model_type: 'qwen3',
  vocab_size: 512,
  hidden_size: 64,
  intermediate_size: 128,
  num_hidden_layers: 2,
  num_attention_heads: 2,
  num_key_value_heads: 1,
  head_dim: 32,
  max_position_embeddings: 4096,
  tie_word_embeddings: true,
};
