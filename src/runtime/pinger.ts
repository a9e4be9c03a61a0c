import { randomBytes } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { describeNetworkError } from '../actions/connection.js';
import { requestOnce } from '../actions/request.js';
import type { Engine } from '../engine/engine.js';
import type { UrlAction } from '../model/action.js';
import { HOLD, HOLD_MS, PING_HEADER, proofOf } from '../model/ping.js';
import { within } from '../model/time.js';

/** A host may have to start a process before it can answer. */
const TIMEOUT_MS = 20_000;
const LAST_TIMEOUT_MS = 5000;
/** While one ping is held by another process, the next follows after this long. */
const SPREAD_MS = 40;
/** A worker that takes no requests is never reached, so after a few tries it seldom tries again. */
const MAX_MISSES = 3;
const RETRY_EVERY = 100;
/** A process that has only just started may answer before it has joined the store. */
const JOIN_MS = 1000;

const newChallenge = () => randomBytes(12).toString('base64url');

/** What was wrong, in words that follow the address. Unless it `isCertain`, it may pass. */
export type PingFailure = { cause: string; isCertain: boolean };

/** Requests the site's beacon, and tells whether one of the site's own processes has answered. */
export class Pinger {
  /** For each ping under way, whether it has come to this process. */
  private readonly sent = new Map<string, boolean>();
  /** Pings that others have answered since one last came here. */
  private misses = 0;

  constructor(
    private readonly engine: Engine,
    private readonly beacon: UrlAction,
  ) {}

  /** Call for each ping that comes to this process. True if it is one of its own. */
  received(challenge: string): boolean {
    const isOurs = this.sent.has(challenge);
    if (!isOurs) return false;
    this.sent.set(challenge, true);
    this.misses = 0;
    return true;
  }

  /**
   * A host stops each of a site's processes by itself, and gives a request to the first that is
   * free. So with `toSelf`, if another has answered, pings are sent until one comes here.
   */
  async ping(toSelf: boolean): Promise<PingFailure | null> {
    const answer = await this.send('');
    if (answer === 'other' && toSelf) {
      const misses = this.misses++;
      if (misses < MAX_MISSES || misses % RETRY_EVERY === 0) await this.spread();
    }
    return typeof answer === 'string' ? null : answer;
  }

  /** Makes the host start the next process, once this one has stopped its work. */
  pingLast(): Promise<void> {
    return within(
      LAST_TIMEOUT_MS,
      this.request(newChallenge()).catch(() => {}),
    );
  }

  private async spread(): Promise<void> {
    let hasArrived = false;
    for (let waited = 0; waited < HOLD_MS && !hasArrived; waited += SPREAD_MS) {
      void this.send(HOLD).then((answer) => {
        hasArrived ||= answer === 'self';
      });
      await setTimeout(SPREAD_MS, null, { ref: false });
    }
  }

  private async send(suffix: string): Promise<'self' | 'other' | PingFailure> {
    const challenge = newChallenge() + suffix;
    this.sent.set(challenge, false);
    const answer = await this.request(challenge).catch((error): PingFailure => {
      const cause =
        error?.name === 'AbortError' ? 'it gave no answer in time' : describeNetworkError(error);
      return { cause: `could not be loaded: ${cause}`, isCertain: false };
    });
    const isOurs = this.sent.get(challenge);
    this.sent.delete(challenge);
    if (isOurs) return 'self';
    if ('cause' in answer) return answer;
    const { status, proof } = answer;
    if (proof && (await this.isByMember(challenge, proof))) return 'other';
    return describe(status, proof !== undefined);
  }

  private async request(challenge: string) {
    const headers = { 'cache-control': 'no-cache', [PING_HEADER]: challenge };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await requestOnce({ ...this.beacon, headers }, signal, 'unref');
    response.destroy();
    return { status: response.statusCode ?? 0, proof: response.headers[PING_HEADER]?.toString() };
  }

  private async isByMember(challenge: string, proof: string): Promise<boolean> {
    const isKnown = async () => {
      // With the store down nothing can be told, and that is reported by itself.
      const members = await this.engine.store.members().catch(() => null);
      return members?.some(({ id }) => proofOf(challenge, id) === proof) ?? true;
    };
    return (await isKnown()) || setTimeout(JOIN_MS, null, { ref: false }).then(isKnown);
  }
}

function describe(status: number, hasProof: boolean): PingFailure {
  if (hasProof) {
    const cause = 'is answered by a cache, or by the beacon of another site';
    return { cause, isCertain: false };
  }
  if (status >= 300 && status < 400)
    return {
      cause: `redirects (HTTP ${status}), and has to be the final address`,
      isCertain: true,
    };
  if (status >= 400) return { cause: `answers with HTTP ${status}`, isCertain: status < 500 };
  const cause = `is answered by a cache, or by a page that is not the beacon (HTTP ${status})`;
  return { cause, isCertain: true };
}
