import type { Machine } from './plan.js';

const FAULTS: Machine['formatFaults'] = {
  gguf: "GGUF's runtime starts a worker from a blob, which an extension may not do. Use the model in ONNX",
  mlc: 'an MLC model comes with a WebAssembly library, and an extension may not run code that it downloads. Use the model in ONNX',
};

/** Rules out the formats that Manifest V3 does. */
export function withExtensionLimits(machine: Machine): Machine {
  const isExtension = globalThis.location?.protocol.endsWith('-extension:');
  return isExtension ? { ...machine, formatFaults: { ...machine.formatFaults, ...FAULTS } } : machine;
}
