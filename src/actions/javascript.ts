import type { Attempt, RunContext } from '../model/action.js';
import { childEnvironment } from './environment.js';
import { openPrinter } from './inside/printer.js';
import { evaluateScript, serveScripts } from './inside/script.js';
import { NodeChild } from './node-child.js';
import { programOf } from './portable.js';

/** A process is kept this long for the next script, since a queue may hold thousands. */
const IDLE_MS = 2000;

const idle = new Map<NodeChild, NodeJS.Timeout>();

export async function runJavaScript(
  script: string,
  args: unknown[],
  { run, root }: Attempt,
): Promise<void> {
  const node = (await takeIdle(run)) ?? start(root);
  await node.perform({ script, args, root, env: childEnvironment() }, run);
  node.child.hold(false);
  idle.set(node, setTimeout(retire, IDLE_MS, node).unref());
}

function start(root: string): NodeChild {
  const program = programOf(serveScripts, openPrinter, programOf(evaluateScript, openPrinter));
  const node = new NodeChild(program, { cwd: root, niceness: 10 });
  node.child.exited.then(
    () => idle.has(node) && retire(node),
    () => {},
  );
  return node;
}

/** A host may have killed the waiting process just now, and that must not fail a script. */
async function takeIdle(run: RunContext): Promise<NodeChild | null> {
  const node = [...idle.keys()].at(-1);
  if (!node) return null;
  forget(node);
  node.child.hold(true);
  return node.perform(null, run).then(
    () => node,
    () => null,
  );
}

/** The process exits when its input closes. */
function retire(node: NodeChild): void {
  forget(node);
  node.child.release();
}

function forget(node: NodeChild): void {
  clearTimeout(idle.get(node));
  idle.delete(node);
}
