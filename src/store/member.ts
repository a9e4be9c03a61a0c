import { createHash, randomBytes } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import type { MemberState } from './contract.js';

// A member id is host.pid.start.random. A "host" is a set of processes that see each other's pids,
// so two containers are two hosts. The start time tells a process from a later one with its pid.

const UNKNOWN = '0';
/** Systems with no /proc on which one host name means one set of pids. */
const WITHOUT_PID_NAMESPACES: readonly string[] = ['darwin', 'win32'];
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

/** This thread's id, if there is a /proc that numbers processes as this process does. */
function threadId(): number | undefined {
  const [pid, , thread] = fromProc(() => readlinkSync('/proc/thread-self').split('/')) ?? [];
  return Number(pid) === process.pid ? Number(thread) : undefined;
}

/** Names this boot and PID namespace, or is undefined if they cannot be known. */
function pidSpace(): string | undefined {
  if (WITHOUT_PID_NAMESPACES.includes(process.platform)) return '';
  if (threadId() === undefined) return undefined;
  return fromProc(
    () =>
      readFileSync('/proc/sys/kernel/random/boot_id', 'latin1') + readlinkSync('/proc/self/ns/pid'),
  );
}

/** A process that cannot tell whose pids it sees is a host of its own, so that leases decide. */
function thisHost(): string {
  host ??= createHash('sha256')
    .update(hostname())
    .update(pidSpace() ?? randomBytes(16))
    .digest('hex')
    .slice(0, 8);
  return host;
}

/** In ticks since boot, or null for a process that has ended. */
function startTimeOf(pid: number): string | null {
  const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields[0] === 'Z' || fields[0] === 'X' ? null : (fields[19] as string);
}

export function newMemberId(): string {
  // On Linux the thread's id is used, so that a worker thread that has ended counts as dead.
  const thread = threadId();
  const start = (thread && fromProc(() => startTimeOf(thread))) || UNKNOWN;
  return [thisHost(), thread ?? process.pid, start, randomBytes(3).toString('hex')].join('.');
}

/** For a cron that has closed: whatever claims it failed to give up are free from now on. */
export function endMember(id: string): void {
  ended.add(id);
}

/** Whether the member's process lives, or undefined if only its lease can tell. */
export function livesHere(id: string): boolean | undefined {
  if (ended.has(id)) return false;
  const [memberHost, pid, start] = id.split('.');
  if (memberHost !== thisHost()) return undefined;
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ESRCH') return false;
  }
  // Under hidepid, another user's process has no entry in /proc though it lives.
  return start === UNKNOWN ? undefined : fromProc(() => startTimeOf(Number(pid)) === start);
}

/** By its process if that is on this host, and otherwise by its lease. */
export const isAlive = ({ id, expired }: MemberState): boolean => livesHere(id) ?? !expired;
