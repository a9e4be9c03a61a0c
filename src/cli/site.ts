import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Cron, createCron, type Logger, type Status, setDefaults } from '../index.js';
import { defaultStateDir } from '../tools.js';
import { type Found, requireSite } from './locate.js';
import type { Call } from './program.js';

export interface OpenSite {
  cron: Cron;
  status: Status;
  /** What to add when a handler is missing. Null if the CLI has the site's handlers. */
  handlerHint: string | null;
}

const SILENT: Logger = { error: () => {} };
const NO_HANDLERS =
  'There is no visitcron.config.js, so the command line lacks the site’s "handlers" option, and the site itself may well have this handler. Export the site’s cron from that file to share it.';

/** The site's cron as a guest. No store is opened yet. */
export async function loadCron(
  call: Call,
  { folder, config }: Found,
  logger = SILENT,
): Promise<Cron> {
  const { stateDir } = call.place;
  await call.terminal.divert();
  process.chdir(folder);
  setDefaults({ guest: true, logger, stateDir });
  if (config === null) return createCron();
  const cron = await importCron(config);
  if (stateDir !== undefined && folderOf(cron) !== stateDir) {
    throw new Error(`${config} names a store of its own, so --state-dir cannot be used with it.`);
  }
  return cron;
}

/** The file store's folder, or null if the site has another store. */
export function folderOf({ options: { root, stateDir, store } }: Cron): string | null {
  if (store) return null;
  return stateDir === undefined ? defaultStateDir(root) : resolve(root, stateDir);
}

export const handlerHintFor = (found: Found | null) => (found?.config ? null : NO_HANDLERS);

/** Opens the site's store, says which it is, and closes it after `work`. */
export async function withSite(
  call: Call,
  work: (site: OpenSite) => Promise<void>,
  logger?: Logger,
): Promise<void> {
  const found = requireSite(call.place);
  const cron = await loadCron(call, found, logger);
  try {
    const status = await cron.status();
    call.terminal.note(`Store: ${status.store} (times in ${status.timezone})`);
    await work({ cron, status, handlerHint: handlerHintFor(found) });
  } finally {
    await cron.close();
  }
}

async function importCron(config: string): Promise<Cron> {
  let exported: (Cron & { default?: Cron }) | undefined;
  try {
    exported = await (await import(pathToFileURL(config).href)).default;
  } catch (error) {
    throw new Error(`${config} could not be loaded: ${String(error)}`);
  }
  // A compiler turns `export default` into `exports.default`.
  const cron = exported?.default ?? exported;
  // The config may have its own copy of the package, so `instanceof` would not do.
  if (typeof cron?.runDue === 'function') return cron;
  throw new Error(
    `${config} must export the cron: end it with "export default cron" or "module.exports = cron".`,
  );
}

/** It is no error, since another process may have the handler. */
export function warnOfHandler({ terminal }: Call, site: OpenSite, name: string | undefined): void {
  if (name === undefined || site.status.handlers.includes(name)) return;
  const known = `The config has: ${site.status.handlers.join(', ') || 'none'}.`;
  terminal.note(
    `It waits for a process that has the handler "${name}". ${site.handlerHint ?? known}`,
  );
}
