import type { Gate } from '../../src/gate.js';
import type { Trigger } from '../../src/model/run.js';
import { type Platform, platformOf } from './platform.js';
import { ResponseEnd } from './response-end.js';

/** The middleware triggers for these too, and must not call them visits. */
const beacons = new WeakSet<Request>();

/** Starts work after responses, and has the host wait for it. */
export class Visits {
  /** The last request came with a `waitUntil`. Only then does an idle one have to be followed. */
  held = true;
  private working: Promise<void> | null = null;

  constructor(
    private readonly gate: Gate,
    private readonly waitUntil: Platform['waitUntil'],
    private readonly budget: number | undefined,
  ) {}

  /** Unless `held` is set, call it only for a request that the gate has admitted. */
  async around<Given extends Response | undefined>(
    given: unknown[],
    respond: () => Given | Promise<Given>,
  ): Promise<Given | Response> {
    const { gate } = this;
    const platform = platformOf(given, this.waitUntil);
    const admitted = !this.held;
    this.held = platform.waitUntil !== undefined;
    const early = admitted || (!this.held && gate.admits());
    const end = early ? this.after(platform, 'visit') : null;
    // The gate is asked after the route, which may have enqueued or scheduled something.
    const late = () => {
      if (!platform.waitUntil) return null;
      if (gate.admits()) return this.after(platform, 'visit');
      return gate.busy ? this.hand(platform, () => this.join()) : null;
    };
    let response: Given;
    try {
      response = await respond();
    } catch (error) {
      (end ?? late())?.follow(undefined);
      throw error;
    }
    return (end ?? late())?.follow(response) ?? response;
  }

  /** Triggers once the response has ended. */
  after(platform: Platform, by: Trigger): ResponseEnd {
    const { request } = platform;
    if (by === 'beacon') beacons.add(request);
    return this.hand(platform, () => this.trigger(beacons.has(request) ? 'beacon' : by));
  }

  private hand(platform: Platform, work: () => Promise<void>): ResponseEnd {
    const { waitUntil } = platform;
    const end = new ResponseEnd(platform);
    const done = end.reached.then(work);
    waitUntil?.(done);
    return end;
  }

  private trigger(by: Trigger): Promise<void> {
    const working = this.gate.trigger(by, this.budget).then(() => {
      if (this.working === working) this.working = null;
    });
    this.working = working;
    return working;
  }

  /** Requests that come during long work wait for it together, and do not each read the store. */
  private async join(): Promise<void> {
    await this.working;
    if (this.gate.busy) await (this.working ?? this.trigger('visit'));
  }
}
