import type { Cron, Logger, Problem, Status } from '../index.js';
import { createCron, setDefaults } from '../index.js';
import { importFile, stateDirOf } from '../tools.js';
import { requireSite, type SiteFlags, type SiteLocation } from './locate.js';
import type { Terminal } from './terminal.js';

const SILENT: Logger = { error: () => {} };
const NO_HANDLERS =
  'There is no visitcron.config.js, so the command line lacks the site’s "handlers", "context" and middleware. The site itself may well have what is missing here. To run such work from the command line, export the site’s cron from that file.';

/** What every command is given first. Its arguments and its own flags follow. */
export class CommandContext {
  /** What to add to a message about a missing handler. Null once the site's config is loaded. */
  handlerHint: string | null = NO_HANDLERS;
  private opened: Cron | null = null;

  constructor(
    readonly terminal: Terminal,
    readonly siteFlags: SiteFlags,
  ) {}

  /** Moves to the site's folder and gives its cron, without opening the store. */
  async loadCron({ folder, config }: SiteLocation, logger = SILENT): Promise<Cron> {
    const { stateDir } = this.siteFlags;
    await this.terminal.redirectSiteOutput();
    process.chdir(folder);
    setDefaults({ guest: true, logger, stateDir });
    if (config === null) return createCron();
    const cron = await importCron(config);
    this.handlerHint = null;
    if (stateDir !== undefined && stateFolderOf(cron) !== stateDir) {
      throw new Error(`${config} names a store of its own, so --state-dir cannot be used with it.`);
    }
    return cron;
  }

  /** Finds the site, opens its store until `close`, and says which store it is. */
  async openSite(logger?: Logger): Promise<{ cron: Cron; status: Status }> {
    this.opened = await this.loadCron(requireSite(this.siteFlags), logger);
    const status = await this.opened.status();
    this.noteStore(status);
    return { cron: this.opened, status };
  }

  async close(): Promise<void> {
    await this.opened?.close();
  }

  noteStore({ store, timezone }: Status): void {
    this.terminal.note(`Store: ${store} (times in ${timezone})`);
  }

  /** An unknown handler is no error, since another process may have it. */
  noteUnknownHandler({ handlers }: Status, name: string | undefined): void {
    if (name === undefined || handlers.includes(name)) return;
    const hint = this.handlerHint ?? `The config has: ${handlers.join(', ') || 'none'}.`;
    this.terminal.note(`It waits for a process that has the handler "${name}". ${hint}`);
  }

  /** Adds the hint to a problem that is a missing handler. */
  readonly withHandlerHint = (problem: Problem): Problem => {
    if (!this.handlerHint || problem.kind !== 'handler') return problem;
    return { ...problem, message: `${problem.message} ${this.handlerHint}` };
  };
}

/** The file store's folder, or null if the site has another store. */
export function stateFolderOf({ options: { root, stateDir, store } }: Cron): string | null {
  if (store) return null;
  return stateDirOf(root, stateDir);
}

async function importCron(config: string): Promise<Cron> {
  const namespace = await importFile(config, { isEntry: true });
  const exported = (await namespace.default) as (Cron & { default?: Cron }) | undefined;
  // A compiler turns `export default` into `exports.default`.
  const cron = (await exported?.default) ?? exported;
  // The config may have its own copy of the package, so `instanceof` would not do.
  if (typeof cron?.runDue === 'function') return cron;
  throw new Error(
    `${config} must export the cron: end it with "export default cron" or "module.exports = cron".`,
  );
}
