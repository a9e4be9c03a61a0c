// Makes `import` of a source file give the instance that `require` gives. See source.mjs.
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { MessageChannel } from 'node:worker_threads';

const ROOT = new URL('..', import.meta.url).href;
let mainThread;

export const isSource = (url) => url?.startsWith(ROOT) && url.endsWith('.ts');

/** An ES module that passes on the exports of a required file. */
export function wrapperOf(path, names) {
  const source = `import { createRequire } from 'node:module';
    export const { ${names} } = createRequire(import.meta.url)(${JSON.stringify(path)});`;
  return { format: 'module', source, shortCircuit: true };
}

export function initialize(port) {
  mainThread = port;
}

export function resolve(specifier, context, next) {
  const isOwn = isSource(context.parentURL) && specifier.startsWith('.');
  return next(isOwn ? specifier.replace(/\.js$/, '.ts') : specifier, context);
}

export async function load(url, context, next) {
  if (!isSource(url)) return next(url, context);
  const path = fileURLToPath(url);
  const { port1, port2: replyTo } = new MessageChannel();
  mainThread.postMessage({ path, replyTo }, [replyTo]);
  const [{ names, error }] = await once(port1, 'message');
  port1.close();
  if (error) throw error;
  return wrapperOf(path, names);
}
