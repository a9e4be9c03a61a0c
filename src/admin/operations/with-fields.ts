import { inFormWords } from '../forms/refusal.js';
import type { Operation } from './operation.js';

/** An operation whose form is shown again after a refusal, with that at its field. */
export const withFields = (run: Operation['run']): Pick<Operation, 'run' | 'hasFields'> => ({
  hasFields: true,
  run: (context, id, values) =>
    run(context, id, values).catch((error) => {
      throw inFormWords(error, values);
    }),
});
