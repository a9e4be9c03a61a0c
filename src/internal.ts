// Helpers that the command line shares with the library, and that no entry point exports.

export { parseJsonText } from './definitions/json-text.js';
export { isInside } from './definitions/paths.js';
export { findTsconfig } from './definitions/tsconfig.js';
