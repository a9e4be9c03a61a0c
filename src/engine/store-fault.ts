import { messageOf, type Problem } from '../model/problem.js';
import type { Reporter } from './reporter.js';

const OWNERSHIP =
  ' The site needs to own the folder and all in it. If root has left files there, give them back with chown -R.';
const ADVICE: Record<string, string> = {
  ENOSPC: ' Free some disk space.',
  EDQUOT: ' Free some of the disk quota.',
  EACCES: OWNERSHIP,
  EPERM: OWNERSHIP,
  EROFS: ' Set stateDir to a folder that can be written.',
};

/** Whether the store is working. */
export class StoreFault {
  problem: Problem | null = null;

  constructor(
    private readonly reporter: Reporter,
    public location: string | undefined,
  ) {}

  set(error: unknown): void {
    const code = (error as { code?: string } | null)?.code ?? '';
    this.problem = {
      level: 'error',
      kind: 'store',
      ...(this.location === undefined ? {} : { file: this.location }),
      message: `The store cannot be used: ${messageOf(error) || code}. Nothing starts until it can.${ADVICE[code] ?? ''}`,
    };
    this.reporter.problem(this.problem, 'store');
  }
}
