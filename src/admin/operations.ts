import { confirmation } from '../format.js';
import type { FormValues } from './context.js';
import { FORM_OPERATIONS } from './forms/operations.js';
import type { Operation, OperationName } from './operation.js';
import { RUN_OPERATIONS } from './run-operations.js';
import { HttpError } from './types.js';

const OPERATIONS: Record<OperationName, Operation> = {
  ...RUN_OPERATIONS,
  ...FORM_OPERATIONS,
  enable: { run: ({ cron }, id) => cron.enable(id), notice: confirmation('enable') },
  disable: { run: ({ cron }, id) => cron.disable(id), notice: confirmation('disable') },
};

export function operationOf({ do: name = '' }: FormValues): Operation {
  if (Object.hasOwn(OPERATIONS, name)) return OPERATIONS[name as OperationName];
  throw new HttpError(400, 'The form does not say what to do.');
}
