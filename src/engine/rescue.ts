import { CANCELLED, resultOf } from '../model/run.js';
import { LISTED_STEPS } from '../model/step.js';
import type { EngineContext } from './context.js';
import { outcomeOf } from './outcome.js';
import { savedOutput } from './output/pieces.js';
import { type AttemptResult, type Claim, type End, type Source, subjectOf } from './source.js';
import { runKeyOf } from './steps/contract.js';
import { advanceOf, stepsIn } from './steps/saved-steps.js';

const DIED: AttemptResult = {
  ...resultOf('interrupted', 'Its process ended during the run'),
  outputIncomplete: true,
  mayHaveSavedOutput: true,
};

const keyOf = (claim: Pick<Claim, 'id' | 'owner'>) => `${claim.owner} ${subjectOf(claim)}`;

/**
 * Gives the ends to write for the claims that nothing is running: those of dead processes, and with
 * `includesOwn` those of this process that are not among the `known`.
 */
export async function endOrphans<Stored>(
  context: EngineContext,
  source: Source<Stored>,
  known: readonly Claim<Stored>[],
  includesOwn: boolean,
): Promise<End<Stored>[]> {
  const { me, members, now } = context;
  const keys = new Set(known.map(keyOf));
  const ends: End<Stored>[] = [];
  for (const open of source.openClaims().filter((each) => !keys.has(keyOf(each)))) {
    if (open.owner === me ? !includesOwn : await members.isAlive(open.owner)) continue;
    const claim = await open.read();
    if (claim === null) continue;
    // A claim of our own never started, so it costs no attempt unless it was cancelled meanwhile.
    const result =
      claim.owner !== me ? await deathOf(context, claim) : open.cancelling ? CANCELLED : null;
    if (result && claim.startedAt) {
      const outcome = outcomeOf(claim, source.policy(claim), result, now());
      ends.push({ type: 'finish', claim, outcome });
    } else ends.push({ type: 'release', claim, outcome: null });
  }
  return ends;
}

/** The result of an attempt whose process has died, with what its saves tell. */
async function deathOf({ store }: EngineContext, claim: Claim): Promise<AttemptResult> {
  const saves = await store.saves(runKeyOf(claim), LISTED_STEPS);
  const hasAdvanced = stepsIn(saves).at(-1)?.note.attempt === claim.attempt;
  return { ...DIED, ...advanceOf(saves), ...savedOutput(saves, claim.attempt), hasAdvanced };
}
