import type { Gate } from '../../src/gate.js';
import type { Trigger } from '../../src/model/run.js';
import { type Platform, platformOf } from './platform.js';
import { type Follow, watchResponse } from './response-end.js';

/** Requests to a beacon or status route. The middleware sees them too, but they are no visits. */
const beacons = new WeakSet<Request>();

/** Triggers after a fetch handler's responses, and has the host wait through `waitUntil`. */
export class FetchTriggers {
  /** Such a host must be told of work under way at every request. Assumed until one is seen. */
  private hostWaits = true;
  private working: Promise<void> | null = null;

  constructor(
    private readonly gate: Gate,
    private readonly waitUntil?: Platform['waitUntil'],
    private readonly budget?: number,
  ) {}

  /** Ask this once for each request, and call `visit` if it gives false. */
  canSkip(): boolean {
    return !this.hostWaits && !this.gate.admits();
  }

  /** `args` are those of the handler, which `respond` calls. Gives the response to send. */
  async visit(args: unknown[], respond: () => Response | Promise<Response>): Promise<Response> {
    const { gate } = this;
    const platform = platformOf(args);
    const wasAdmitted = !this.hostWaits;
    const hostWaits = (this.waitUntil ?? platform.waitUntil) !== undefined;
    this.hostWaits = hostWaits;
    const isAdmitted = wasAdmitted || (!hostWaits && gate.admits());
    let follow = isAdmitted ? this.triggerAfter(platform) : null;
    let response: Response | undefined;
    try {
      response = await respond();
    } finally {
      // The gate is asked after the handler, which may have enqueued or scheduled something.
      if (!follow && hostWaits) {
        if (gate.admits()) follow = this.triggerAfter(platform);
        else if (gate.busy) follow = this.afterResponse(platform, () => this.joinWork());
      }
      if (follow) response = follow(response);
    }
    return response as Response;
  }

  beacon(platform: Platform): Follow {
    beacons.add(platform.request);
    return this.triggerAfter(platform);
  }

  private triggerAfter(platform: Platform): Follow {
    const work = () => this.trigger(beacons.has(platform.request) ? 'beacon' : 'visit');
    return this.afterResponse(platform, work);
  }

  private afterResponse(platform: Platform, work: () => Promise<void>): Follow {
    let follow!: Follow;
    const done = new Promise<void>((resolve) => {
      follow = watchResponse(platform, () => resolve());
    }).then(work);
    (this.waitUntil ?? platform.waitUntil)?.(done);
    return follow;
  }

  private trigger(by: Trigger): Promise<void> {
    const working = this.gate.trigger(by, this.budget).then(() => {
      if (this.working === working) this.working = null;
    });
    this.working = working;
    return working;
  }

  /** Requests that come during long work wait for it together, and do not each read the store. */
  private async joinWork(): Promise<void> {
    await this.working;
    if (this.gate.busy) await (this.working ?? this.trigger('visit'));
  }
}
