// mlc-chat-config.json lets WebLLM's own chat API load the folder. Our engine does not read it.
import type { JsonObject } from '../../common/json.js';
import type { ManifestOf } from '../manifest.js';
import type { ModelLibrary } from './model-library.js';

const CONTEXT_TOKENS = 8192;

export function chatConfig({ architecture, eosTokenIds }: ManifestOf<'onnx'>, library: ModelLibrary): JsonObject {
  return {
    version: '0.1.0',
    model_type: 'qwen3',
    quantization: library.quantization,
    vocab_size: architecture.vocabSize,
    context_window_size: Math.min(CONTEXT_TOKENS, architecture.maxPositions),
    sliding_window_size: -1,
    attention_sink_size: -1,
    prefill_chunk_size: library.maxBatch,
    temperature: 0,
    top_p: 1,
    repetition_penalty: 1,
    frequency_penalty: 0,
    presence_penalty: 0,
    tokenizer_files: ['tokenizer.json'],
    tokenizer_info: {
      token_postproc_method: 'byte_level',
      prepend_space_in_encode: false,
      strip_space_in_decode: false,
    },
    conv_template: {
      name: 'chatml',
      system_template: '<|im_start|>system\n{system_message}<|im_end|>\n',
      system_message: '',
      roles: { user: '<|im_start|>user', assistant: '<|im_start|>assistant' },
      seps: ['<|im_end|>\n'],
      role_content_sep: '\n',
      role_empty_sep: '\n',
      stop_str: ['<|im_end|>', '<|endoftext|>'],
      stop_token_ids: eosTokenIds,
    },
  };
}
