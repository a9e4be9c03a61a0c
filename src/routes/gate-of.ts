import type { Gate } from '../gate.js';
import type { AnyCron } from './route.js';

/** Throws if `caller`, a function of an adapter, was given something other than a cron. */
export function gateOf(cron: AnyCron, caller: string): Gate {
  if (!cron?.gate) throw new TypeError(`${caller} takes the result of createCron()`);
  return cron.gate;
}
