// The routes that a site may mount, in a form that knows no framework.

export { createAdmin } from '../admin/admin.js';
export type { AdminOptions } from '../admin/options.js';
export { type BeaconOptions, createBeacon } from './beacon.js';
export { createStatus, type StatusOptions } from './status.js';
