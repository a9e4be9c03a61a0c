// `node --import ./scripts/source.mjs file.mjs` lets the file import the TypeScript source.
// tsx compiles it to CommonJS, as it is shipped. tsx's own hook for `import` is not used, because
// on Node 20 it makes a second instance of a module that is also required.
import { createRequire, register } from 'node:module';
import { MessageChannel } from 'node:worker_threads';

const require = createRequire(import.meta.url);
require('tsx/cjs');

// The hooks run in another thread, and ask this one what a module exports.
const { port1, port2 } = new MessageChannel();
port1.on('message', ({ path, replyTo }) => {
  try {
    replyTo.postMessage({ names: Object.keys(require(path)) });
  } catch (error) {
    replyTo.postMessage({ error });
  }
});
port1.unref();
register('./source-hooks.mjs', import.meta.url, { data: port2, transferList: [port2] });
