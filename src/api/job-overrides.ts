import { isDeepStrictEqual } from 'node:util';
import type { JobEntry } from '../engine/jobs/entry.js';
import type { Action } from '../model/action.js';
import type { JobSettings } from '../model/job.js';
import type { JobRecord } from '../store/contract.js';

/** Finds a stored action's paths in the live release. */
type Follow = (action: Action) => Action;

const setupOf = ({ record }: JobEntry) => (record as JobRecord).setup;

/** Whether the definition has this value for the setting. */
function isDefinedAs(entry: JobEntry, key: string, value: unknown): boolean {
  const { declared, made } = setupOf(entry);
  if (key !== 'args') return isDeepStrictEqual(value, declared.settings[key as keyof JobSettings]);
  // A declared job's arguments are known only to a process that has its definition.
  const settings = entry.local?.job.settings ?? (made && declared.settings);
  return !!settings && isDeepStrictEqual(value, settings.args ?? null);
}

/** The action that `reset` would bring back, or null if it would leave the action as it is. */
export function overriddenAction(entry: JobEntry, follow: Follow): Action | null {
  const { made, override } = setupOf(entry);
  if (!made?.action || !override?.action) return null;
  const first = follow(made.action);
  return isDeepStrictEqual(first, follow(override.action)) ? null : first;
}

/** Whether the job differs from its definition, which may have caught up with an owner's edit. */
export function isOverridden(entry: JobEntry, follow: Follow): boolean {
  const { declared, override, toggle } = setupOf(entry);
  if (!declared.switchedOff && (toggle ?? declared.enabled) !== declared.enabled) return true;
  if (override === null) return false;
  const zoneOf = (zone: unknown) => zone ?? declared.siteZone;
  const differs = ([key, value]: [string, unknown]) =>
    key === 'timezone'
      ? zoneOf(value) !== zoneOf(declared.settings.timezone)
      : !isDefinedAs(entry, key, value);
  return (
    Object.entries(override.settings).some(differs) || overriddenAction(entry, follow) !== null
  );
}
