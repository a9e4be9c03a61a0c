import { confirmation } from '../format.js';
import type { FormValues } from './context.js';
import { FORM_OPERATIONS } from './forms/operations.js';
import type { Operation } from './operation.js';
import { RUN_OPERATIONS } from './run-operations.js';
import { HttpError } from './types.js';

const OPERATIONS = {
  ...RUN_OPERATIONS,
  ...FORM_OPERATIONS,
  enable: { run: ({ cron }, id) => cron.enable(id), notice: confirmation('enable') },
  disable: { run: ({ cron }, id) => cron.disable(id), notice: confirmation('disable') },
} satisfies Record<string, Operation>;

export type OperationName = keyof typeof OPERATIONS;

export function operationOf({ do: name = '' }: FormValues): Operation {
  if (Object.hasOwn(OPERATIONS, name)) return OPERATIONS[name as OperationName];
  throw new HttpError(400, 'The form does not say what to do.');
}
