import type { PriorityName, RunPolicyInput, SettingsInput } from '../../index.js';
import type { Content } from '../html.js';
import type { Values } from '../visit.js';
import { type Fields, filled, wholeNumber } from './fields.js';

export const PRIORITIES = { low: 'Low', medium: 'Medium', high: 'High', urgent: 'Urgent' };
export const CATCH_UPS = { once: 'Run the latest', all: 'Run them all', skip: 'Skip them' };
export const POLICY_DEFAULTS = { retries: '0', retryDelay: '1m', priority: 'medium' };

export const catchUpFields = (fields: Fields): Content => [
  fields.select('catchUp', 'Missed slots', CATCH_UPS, { hint: 'After a time with no visits.' }),
  fields.text('maxCatchUp', 'Most slots to catch up', {
    numeric: true,
    example: 'No limit',
    hint: 'If all are run.',
  }),
];

export const policyFields = (fields: Fields): Content => [
  fields.select('priority', 'Priority', PRIORITIES),
  fields.text('timeout', 'Timeout', { example: '1h, or 30s for a URL' }),
  fields.text('retries', 'Retries', { numeric: true, hint: 'After a failure or a timeout.' }),
  fields.text('retryDelay', 'Wait before a retry', { hint: 'It doubles each time.' }),
];

// The API checks these values, and its errors name them.

export const readPolicy = (values: Values): RunPolicyInput => ({
  timeout: filled(values, 'timeout'),
  retries: wholeNumber(values, 'retries', 'Retries'),
  retryDelay: filled(values, 'retryDelay'),
  priority: filled(values, 'priority') as PriorityName | undefined,
});

export const readSettings = (values: Values): SettingsInput => ({
  ...readPolicy(values),
  description: filled(values, 'description'),
  timezone: filled(values, 'timezone'),
  catchUp: filled(values, 'catchUp') as SettingsInput['catchUp'],
  maxCatchUp: wholeNumber(values, 'maxCatchUp', 'Most slots to catch up'),
});
