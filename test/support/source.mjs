/** The flag with which a child process can import the TypeScript source. */
export const ON_SOURCE = `--import=${import.meta.resolve('../../scripts/source.mjs')}`;
