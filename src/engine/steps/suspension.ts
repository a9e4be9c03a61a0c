import type { SuspendedBy } from '../../model/step.js';

/** Thrown into a run's code so that it unwinds. The attempt is suspended even if it is caught. */
export class Suspension extends Error {
  override readonly name = 'Suspension';

  constructor(
    readonly by: SuspendedBy,
    /** When the run may go on, if not at once. */
    readonly until?: number,
  ) {
    super('The run is being suspended, and will go on from what it has saved');
  }
}
