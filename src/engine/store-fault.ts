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

/** Whether the store is working. Nothing is claimed while there is a `problem`. */
export class StoreFault {
  problem: Problem | null = null;
  private isClosed = false;

  constructor(
    private readonly reporter: Reporter,
    private location: string | undefined,
    private readonly onFault: () => void,
  ) {}

  /** A store other than the default one names its location only once it is connected. */
  locate(location: string): void {
    this.location = location;
  }

  describe(error: unknown): Problem {
    const code = (error as { code?: string } | null)?.code ?? '';
    return {
      level: 'error',
      kind: 'store',
      ...(this.location === undefined ? {} : { file: this.location }),
      message: `The store cannot be used: ${messageOf(error).replace(/\.$/, '') || code}. Nothing starts until it can.${ADVICE[code] ?? ''}`,
    };
  }

  set(error: unknown): Problem {
    this.problem = this.describe(error);
    if (this.isClosed) return this.problem;
    this.reporter.problem(this.problem, 'store');
    this.onFault();
    return this.problem;
  }

  /** A call that comes too late fails on the closed store, which is no outage. */
  close(): void {
    this.isClosed = true;
  }

  clear(): void {
    this.problem = null;
  }
}
