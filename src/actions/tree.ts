import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { win32 } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { childEnvironment } from './environment.js';
import { evalCommand, standaloneSource } from './standalone.js';

// A tree is a child process and all that it started. A function that "stands alone" is sent to
// another process as text: see standalone.ts.

const GRACE_MS = 1000;
const POLL_MS = 20;

/** Asks a process and all that it started to end, kills what has not, and waits until it has. */
export async function stopTree(child: ChildProcess): Promise<void> {
  const { pid } = child;
  if (pid === undefined) return;
  if (process.platform === 'win32') return stopWindowsTree(child);
  const sessions = [pid];
  const deadline = performance.now() + GRACE_MS;
  let alive = signalTree(sessions, 'SIGTERM');
  while (alive) {
    await sleep(POLL_MS);
    alive = signalTree(sessions, performance.now() < deadline ? 0 : 'SIGKILL');
  }
}

async function stopWindowsTree(child: ChildProcess): Promise<void> {
  // Windows soon gives the pid of a process that has ended to another, whose tree this would kill.
  if (child.exitCode !== null || child.signalCode !== null) return;
  // By its whole path, since Windows looks in the working directory first.
  const taskkill = win32.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
  const options = { stdio: 'ignore', windowsHide: true } as const;
  try {
    await once(spawn(taskkill, ['/pid', String(child.pid), '/t', '/f'], options), 'close');
  } catch {
    // A host may forbid it.
  }
  // This goes by a handle, so it can hit no other process.
  child.kill('SIGKILL');
}

/**
 * Has the tree killed if this process dies, until the returned function is called. The watcher is
 * a shell, which costs little, waiting on a pipe that the kernel closes however we end.
 */
export function killTreeOnExit(pid: number, onError: (error: Error) => void): () => void {
  // Windows ends a child with its parent.
  if (process.platform === 'win32') return () => {};
  const script = `trap '' HUP INT TERM
read -r _ && exit
leader=$1
shift
kill -s STOP -- "-$leader" || exit
"$@"
kill -s KILL -- "-$leader"`;
  const killer = standaloneSource(killTree, signalTree, pid);
  const watcher = spawn('/bin/sh', ['-c', script, 'visitcron', `${pid}`, ...evalCommand(killer)], {
    cwd: '/',
    env: childEnvironment(),
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watcher.on('error', onError).unref();
  const pipe = watcher.stdin as Socket | undefined;
  // Bun's has no `unref`, and holds no process open.
  pipe?.on('error', () => {}).unref?.();
  return () => pipe?.end('\n');
}

/** Stands alone. Freezes the tree first, so that none of it can start a process that is missed. */
function killTree(signal: typeof signalTree, pid: number): void {
  const sessions = [pid];
  signal(sessions, 'SIGSTOP');
  signal(sessions, 'SIGKILL');
}

/**
 * Stands alone. Signals the processes of `sessions`, and tells whether any took the signal. A session
 * that one of them started joins the list, so that it is still found once its parent is gone.
 */
function signalTree(sessions: number[], signal: NodeJS.Signals | 0): boolean {
  const files = process.getBuiltinModule('node:fs');
  const targets = new Set<number>();
  const table: { pid: number; parent: number; session: number }[] = [];
  if (files.existsSync('/proc/self/stat')) {
    for (const pid of files.readdirSync('/proc').map(Number).filter(Boolean)) {
      try {
        const stat = files.readFileSync(`/proc/${pid}/stat`, 'latin1');
        const [state, parent, , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
        if (state !== 'Z') table.push({ pid, parent: Number(parent), session: Number(session) });
      } catch {
        // It has just ended.
      }
    }
  } else {
    // With no table of processes, the process group stands for the tree.
    for (const leader of sessions) targets.add(-leader);
  }
  for (let known = -1; known !== targets.size; ) {
    known = targets.size;
    for (const { pid, parent, session } of table) {
      if (targets.has(parent) && !sessions.includes(session)) sessions.push(session);
      if (sessions.includes(session)) targets.add(pid);
    }
  }
  let alive = false;
  for (const pid of targets) {
    try {
      alive = process.kill(pid, signal);
    } catch {
      // It has ended, or now belongs to another user.
    }
  }
  return alive;
}
