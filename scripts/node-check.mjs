import { transform } from 'esbuild';

/** Shared hosts still offer Node 10. It has to parse an entry, or it could not be told to go. */
const OLDEST_SYNTAX = { target: 'node10', supported: { 'dynamic-import': true } };

/**
 * A bundler plugin that starts each entry by refusing a Node older than `oldest`, such as "20.16".
 * The chunks that an entry then loads may use any syntax.
 */
export function nodeCheck(oldest) {
  const [major, minor] = oldest.split('.').map(Number);
  const isOld = `process.versions.node.split(".", 2).reduce((major, minor) => major * 1000 + +minor) < ${major * 1000 + minor}`;
  const message = `"visitcron needs Node ${oldest} or newer, and this is Node " + process.versions.node + ". Choose a newer one in the host's control panel, or install one."`;
  const refusals = {
    library: `throw new Error(${message});`,
    command: `{ console.error(${message}); process.exit(1); }`,
  };
  return {
    name: 'node-check',
    intro: ({ isEntry, name }) =>
      isEntry ? `if (${isOld}) ${refusals[name === 'cli' ? 'command' : 'library']}` : '',
    renderChunk: (code, { isEntry }) =>
      isEntry ? transform(code, { ...OLDEST_SYNTAX, sourcemap: true, charset: 'utf8' }) : null,
  };
}
