import { isDeepStrictEqual } from 'node:util';
import type { Action } from '../model/action.js';
import type { SiteTraits } from '../store/contract.js';
import type { Poller } from './poller.js';

/**
 * Keeps a tool beside the site, such as the CLI, from running what it cannot run as the site would.
 * The site notes in the store what it gives to its runs, and the tool compares that with its own.
 */
export class Traits {
  private noted: SiteTraits | undefined;

  constructor(
    private readonly poller: Poller,
    private readonly own: () => SiteTraits,
    private readonly guest: boolean,
  ) {}

  /** The site's, as far as they are known. */
  get site(): SiteTraits {
    return (this.guest && this.poller.settings.site) || this.own();
  }

  /** Those of this process, of the site and of its workers, whether or not these are running now. */
  get knownHandlers(): string[] {
    const { site, guestHandlers = [] } = this.poller.settings;
    return [...this.own().handlers, ...(site?.handlers ?? []), ...guestHandlers];
  }

  /**
   * A process that has had no trigger may be a script that only reads or enqueues. It adds to what
   * the store says of the site, and takes nothing away.
   */
  async note(wasTriggered: boolean): Promise<void> {
    if (this.guest) return wasTriggered ? this.noteGuest() : undefined;
    const own = this.own();
    const stored = this.poller.settings.site;
    const isBare = !own.executes && !own.context && !own.middleware && own.handlers.length === 0;
    if (isBare) return;
    const replaces = wasTriggered && !isDeepStrictEqual(own, this.noted);
    if (replaces || stored === undefined) await this.poller.configure({ site: own });
    else await this.poller.configure({ site: joined(stored, own) });
    if (replaces) this.noted = own;
  }

  /** Why only the site can run this action, or null if this process may. */
  whyOnlySite(action: Action | { type: 'module' | 'url' | 'command' | 'script' }, isolate = false) {
    if (!this.guest) return null;
    const { site, catalog } = this.poller.settings;
    const own = this.own();
    const { type } = action;
    const isBare = !own.context && own.handlers.length === 0;
    if (site === undefined) {
      // A site that last ran on version 0.1.0 has not said yet what it gives to its modules.
      const isUnknown = catalog !== undefined && type === 'module' && isBare;
      return isUnknown ? 'it may need the site’s "context" or "handlers"' : null;
    }
    if (type === 'handler' && site.handlers.includes(action.name)) {
      if (!own.handlers.includes(action.name))
        return `it needs the site’s handler "${action.name}"`;
    }
    if (site.middleware && !own.middleware) return 'the site wraps its runs with use()';
    const getsContext =
      type === 'function' || type === 'handler' || (type === 'module' && !isolate);
    if (getsContext && site.context && !own.context) return 'it needs the site’s "context"';
    const mayBeVbScript = type === 'script' && Reflect.get(action, 'language') !== 'javascript';
    return mayBeVbScript && site.scriptHost && !own.scriptHost
      ? 'it needs the site’s "scriptHost"'
      : null;
  }

  /** The first note drops the names of earlier versions. Other living workers add theirs again. */
  private async noteGuest(): Promise<void> {
    const own = this.own();
    if (own.handlers.length === 0) return;
    const others = (this.noted && this.poller.settings.guestHandlers) ?? [];
    await this.poller.configure({ guestHandlers: [...new Set([...others, ...own.handlers])] });
    this.noted = own;
  }
}

function joined(stored: SiteTraits, own: SiteTraits): SiteTraits {
  return {
    ...stored,
    handlers: [...new Set([...stored.handlers, ...own.handlers])],
    context: stored.context || own.context,
    middleware: stored.middleware || own.middleware,
    scriptHost: stored.scriptHost || own.scriptHost,
    definitions: stored.definitions ?? own.definitions,
  };
}
