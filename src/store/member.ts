import { createHash, randomBytes } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';

// A member id is host.pid.birth.random. "Host" means a set of processes that see each other's
// pids, so two containers are two hosts. "Birth" tells a process from a later one with its pid.

const UNKNOWN = '0';
const ended = new Set<string>();
let host: string | undefined;

/** Undefined on a system that has no /proc, or hides that part of it. */
function fromProc<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function thisHost(): string {
  host ??= createHash('sha256')
    .update(hostname())
    .update(fromProc(() => readFileSync('/proc/sys/kernel/random/boot_id', 'latin1')) ?? '')
    .update(fromProc(() => readlinkSync('/proc/self/ns/pid')) ?? '')
    .digest('hex')
    .slice(0, 8);
  return host;
}

/** The start time in ticks since boot, or null for a process that has ended. */
function birthOf(pid: number): string | null {
  const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields[0] === 'Z' || fields[0] === 'X' ? null : (fields[19] as string);
}

export function newMemberId(): string {
  // On Linux the thread's id is used, so that a worker thread that has ended counts as dead.
  const [owner, , thread] = fromProc(() => readlinkSync('/proc/thread-self').split('/')) ?? [];
  const isOurs = Number(owner) === process.pid;
  const pid = isOurs ? Number(thread) : process.pid;
  const birth = (isOurs && fromProc(() => birthOf(pid))) || UNKNOWN;
  return [thisHost(), pid, birth, randomBytes(3).toString('hex')].join('.');
}

/** For a cron that has closed: whatever claims it failed to give up are free from now on. */
export function endMember(id: string): void {
  ended.add(id);
}

/** Whether the member's process lives, or undefined if only its lease can tell. */
export function livesHere(id: string): boolean | undefined {
  if (ended.has(id)) return false;
  const [memberHost, pid, birth] = id.split('.');
  if (memberHost !== thisHost()) return undefined;
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ESRCH') return false;
  }
  return birth === UNKNOWN ? undefined : fromProc(() => birthOf(Number(pid)) === birth);
}
