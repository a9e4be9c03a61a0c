import type { ActionCall, RunContext } from '../model/action.js';
import { describeThrown } from '../model/thrown.js';
import { childEnvironment } from './environment.js';
import { openPrinter } from './in-child/printer.js';
import { evaluateScript, serveScripts } from './in-child/script.js';
import { NodeChild } from './node-child.js';
import { standaloneSource } from './standalone.js';

/** A process is kept this long for the next script, since a queue may hold thousands. */
const SPARE_MS = 2000;

const spare = new Map<NodeChild, NodeJS.Timeout>();

export async function runJavaScript(
  script: string,
  args: unknown[],
  { run, root }: ActionCall,
): Promise<void> {
  const node = (await takeSpare(run)) ?? start(root);
  await node.request({ script, args, root, env: childEnvironment(root) }, run);
  node.keepAlive(false);
  spare.set(node, setTimeout(retire, SPARE_MS, node).unref());
}

function start(root: string): NodeChild {
  const inThread = standaloneSource(evaluateScript, openPrinter, describeThrown);
  const program = standaloneSource(serveScripts, openPrinter, describeThrown, inThread);
  const node = new NodeChild(program, { cwd: root, niceness: 10 });
  node.exited.then(
    () => spare.has(node) && retire(node),
    () => {},
  );
  return node;
}

/** A host may have killed the waiting process just now, and that must not fail a script. */
async function takeSpare(run: RunContext): Promise<NodeChild | null> {
  const node = [...spare.keys()].at(-1);
  if (!node) return null;
  forget(node);
  node.keepAlive(true);
  return node.request(null, run).then(
    () => node,
    () => null,
  );
}

/** The process exits when its input closes. */
function retire(node: NodeChild): void {
  forget(node);
  node.release();
}

function forget(node: NodeChild): void {
  clearTimeout(spare.get(node));
  spare.delete(node);
}
