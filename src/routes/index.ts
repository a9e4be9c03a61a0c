// Each is loaded only by a site that mounts it.

import type { AdminOptions } from '../admin/types.js';
import type { Cron } from '../index.js';
import type { BeaconOptions } from './beacon.js';
import type { AnyCron, Route } from './route.js';
import type { SnippetOptions } from './snippet.js';
import type { StatusOptions } from './status.js';

export type { AdminOptions, AnyCron, BeaconOptions, SnippetOptions, StatusOptions };

export function beaconRoute(cron: AnyCron, options?: BeaconOptions): Route<unknown> {
  return (require('./beacon.js') as typeof import('./beacon.js')).createBeacon(cron, options);
}

export function statusRoute<Native>(cron: AnyCron, options?: StatusOptions<Native>): Route<Native> {
  return (require('./status.js') as typeof import('./status.js')).createStatus(cron, options);
}

export function adminRoute<Native>(cron: AnyCron, options: AdminOptions<Native>): Route<Native> {
  const { createAdmin } = require('../admin/admin.js') as typeof import('../admin/admin.js');
  return createAdmin(cron as Cron, options);
}

export function snippet(url: string, options?: SnippetOptions): string {
  return (require('./snippet.js') as typeof import('./snippet.js')).createSnippet(url, options);
}
