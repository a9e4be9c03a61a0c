import type { Handlers, TaskFor } from '../../index.js';
import { parseDuration } from '../../tools.js';
import { Refused } from '../types.js';
import type { Values, Visit } from '../visit.js';
import { readAction } from './action.js';
import { filled, withoutGaps } from './fields.js';
import { readPolicy } from './policy.js';

export function readTask(visit: Visit, values: Values): TaskFor<Handlers> {
  const delay = filled(values, 'delay');
  return withoutGaps({
    ...readAction(visit, values),
    ...readPolicy(values),
    id: filled(values, 'name'),
    description: filled(values, 'description'),
    group: filled(values, 'group'),
    args: readArgs(filled(values, 'args')),
    runAt: delay ? new Date(visit.clock.now + parseDuration(delay, 'wait')) : undefined,
  });
}

function readArgs(text: string | undefined): unknown {
  try {
    return text && JSON.parse(text);
  } catch (error) {
    throw new Refused(
      400,
      `The arguments are not JSON (${(error as Error).message}). Put keys and text in double quotes.`,
    );
  }
}
