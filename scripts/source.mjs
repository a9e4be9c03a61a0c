// `node --import ./scripts/source.mjs file.mjs` lets the file import the TypeScript source.
// tsx compiles it to CommonJS, as it is shipped. tsx's own hook for `import` is not used, because
// on Node 20 it makes a second instance of a module that is also required.
import Module, { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { MessageChannel } from 'node:worker_threads';
import { isSource, resolve, wrapperOf } from './source-hooks.mjs';

const require = createRequire(import.meta.url);
require('tsx/cjs');

const namesIn = (path) => Object.keys(require(path));

// Node 24 blocks this thread while hooks run in another, so those could ask it nothing.
if (Module.registerHooks) hookInThisThread();
else hookInAnotherThread();

function hookInThisThread() {
  Module.registerHooks({
    resolve,
    load(url, context, next) {
      if (!isSource(url) || ![...context.conditions].includes('import')) return next(url, context);
      const path = fileURLToPath(url);
      return wrapperOf(path, namesIn(path));
    },
  });
}

function hookInAnotherThread() {
  const { port1, port2 } = new MessageChannel();
  port1.on('message', ({ path, replyTo }) => {
    try {
      replyTo.postMessage({ names: namesIn(path) });
    } catch (error) {
      replyTo.postMessage({ error });
    }
  });
  port1.unref();
  Module.register('./source-hooks.mjs', import.meta.url, { data: port2, transferList: [port2] });
}
