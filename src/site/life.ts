import { resolve } from 'node:path';
import type { TaskInput } from '../model/inputs.js';
import type { Trigger } from '../model/run.js';
import type { Duration } from '../schedule/types.js';
import { defaultStateDir } from '../store/file/location.js';
import { newMemberId } from '../store/member.js';
import { Alarm } from './alarm.js';
import type { Health } from './api.js';
import type { Awake } from './awake.js';
import { clockOf } from './clock.js';
import type { Host } from './host.js';
import type { Site } from './site.js';
import { Slumber } from './slumber.js';

/** A cron from its first trigger to its close. It sleeps for as long as nothing needs the engine. */
export class Life {
  private readonly me = newMemberId();
  private readonly stateDir: string | null;
  private readonly slumber: Slumber | null;
  private readonly now: () => number;
  private awoken: Awake | null = null;
  private alarm: Alarm | null = null;
  private closing: Promise<void> | null = null;
  private endWork: (() => void) | undefined;
  private working: Promise<void> | null = null;

  constructor(private readonly host: Host) {
    const { options } = host;
    const { root, stateDir, store } = options;
    this.now = clockOf(options);
    if (stateDir !== undefined) this.stateDir = resolve(root, stateDir);
    else this.stateDir = store ? null : defaultStateDir(root);
    this.slumber = store ? null : new Slumber(this.stateDir as string, options, this.me);
  }

  /** It rejects only if the engine cannot be loaded. */
  trigger(by: Trigger, budget?: number): Promise<void> {
    const { gate, detached, options } = this.host;
    // Until the engine has looked, further visitors have nothing to add.
    gate.setDueAt(Infinity);
    if (this.closing) return Promise.resolve();
    return detached(async () => {
      // The response's own listeners, and its last bytes, come first.
      if (by === 'visit' || by === 'beacon') await new Promise(setImmediate);
      if (this.closing) return;
      const at = this.now();
      gate.noteLook(at);
      const dueAt = this.awoken || options.guest ? null : (this.slumber?.doze({ at, by }) ?? null);
      if (dueAt === null) await this.awake.trigger(by, budget);
      else this.rested(dueAt);
    });
  }

  runDue(): Promise<void> {
    return keepingAlive(this.trigger(this.host.options.guest ? 'cli' : 'api'));
  }

  startTimer(): void {
    if (this.closing || this.alarm) return;
    const { gate, detached } = this.host;
    this.alarm = new Alarm(
      () => void gate.trigger('timer'),
      () => gate.lookEveryMs,
    );
    detached(() => this.alarm?.within(0));
  }

  work(): Promise<void> {
    this.host.options.execute = true;
    if (this.awoken?.open) this.awoken.open.engine.setup.executes = true;
    this.startTimer();
    const ended = new Promise<void>((end) => {
      this.endWork ??= end;
    });
    this.working ??= keepingAlive(this.closing ?? ended);
    return this.working;
  }

  site(): Promise<Site> {
    return this.awake.site();
  }

  enqueue(task: TaskInput): Promise<{ id: string }> {
    return this.awake.enqueue(task);
  }

  health(): Promise<Health> {
    return this.awake.health();
  }

  close(timeout: Duration | undefined): Promise<void> {
    const { parseDuration } =
      require('../schedule/duration.js') as typeof import('../schedule/duration.js');
    const limit =
      timeout === undefined ? Infinity : timeout === 0 ? 0 : parseDuration(timeout, 'timeout');
    this.closing ??= (async () => {
      this.alarm?.stop();
      this.slumber?.end(!this.awoken?.open);
      await this.awake.close(limit);
      this.endWork?.();
    })();
    // A second call may be in more of a hurry than the first.
    if (limit < Infinity) this.awoken?.hurry(limit);
    return this.closing;
  }

  private rested(dueAt: number): void {
    this.host.gate.setDueAt(this.closing ? Infinity : dueAt);
    if (dueAt < Infinity) this.alarm?.within(dueAt - this.now());
  }

  private get awake(): Awake {
    if (this.awoken) return this.awoken;
    const { Awake } = require('./awake.js') as typeof import('./awake.js');
    const { host, me, stateDir, slumber } = this;
    this.awoken = new Awake({
      host,
      me,
      now: this.now,
      stateDir,
      slumber,
      isActive: () => !host.options.guest || this.working !== null,
      rested: (dueAt) => this.rested(dueAt),
      close: (timeout) => this.close(timeout),
    });
    return this.awoken;
  }
}

/** Someone awaits this, so the process must not end as if it had nothing left to do. */
function keepingAlive(work: Promise<void>): Promise<void> {
  const timer = setInterval(() => {}, 60_000);
  return work.finally(() => clearInterval(timer));
}
