import { isDeepStrictEqual } from 'node:util';
import type { JobRecord, JobUpdate } from '../../store/contract.js';
import type { JobSetup } from '../../store/job-state.js';

const actionsOf = ({ made, override }: JobSetup) => [made?.action, override?.action];

/**
 * Whether a change takes a stored request or command from a job at its owner's wish. Any part of
 * those may be a secret. A job that was removed during its run goes only when that has ended.
 */
export function mayDropSecret(
  before: JobRecord | null,
  { setup, remove }: Pick<JobUpdate, 'setup' | 'remove'>,
  isByOwner: boolean,
): boolean {
  if (before === null || !(setup || remove)) return false;
  if (!isByOwner && (!before.setup.removed || before.setup.made?.memo)) return false;
  const kept = setup ? actionsOf(setup) : [];
  return actionsOf(before.setup).some(
    (action) =>
      (action?.type === 'url' || action?.type === 'command') &&
      !kept.some((other) => isDeepStrictEqual(other, action)),
  );
}
