export { type ConvertOptions, convertModel } from './convert-model.js';
export { type LibraryOptions, nodeLibrary } from './library.js';
export type { ListedModel, PullOptions, Removal, Verification } from './store.js';
export { listModels, pullModel, removeModel, verifyModel } from './store.js';
export type { ModelSummary } from './summary.js';
