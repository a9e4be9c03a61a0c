import type { FormValues } from '../context.js';
import { HttpError } from '../http-error.js';
import { JOB_OPERATIONS } from './jobs.js';
import type { Operation, OperationName } from './operation.js';
import { RUN_OPERATIONS } from './runs.js';
import { SITE_OPERATIONS } from './site.js';
import { TASK_OPERATIONS } from './tasks.js';

const OPERATIONS: Record<OperationName, Operation> = {
  ...JOB_OPERATIONS,
  ...RUN_OPERATIONS,
  ...TASK_OPERATIONS,
  ...SITE_OPERATIONS,
};

export function operationOf({ do: name = '' }: FormValues): Operation {
  if (Object.hasOwn(OPERATIONS, name)) return OPERATIONS[name as OperationName];
  throw new HttpError(400, 'The form does not say what to do.');
}
