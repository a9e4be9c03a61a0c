import { createHash } from 'node:crypto';
import { basename, relative } from 'node:path';
import type { Api } from '../api/api.js';
import { packageName } from '../definitions/project.js';
import type { Engine } from '../engine/engine.js';
import { ALERT_TASK, type Alert } from '../model/alert.js';
import { FAILED_FOR_GOOD, formatProblem, type Problem } from '../model/problem.js';
import type { Channels } from './channels.js';
import { Outbox } from './outbox.js';
import { type Message, planAlerts } from './plan.js';
import { maskText, secretsOfAction } from './secrets.js';

/** How often a check starts afresh because another process has sent alerts meanwhile. */
const ROUNDS = 3;
const LEADS = { began: '', ended: 'Ended: ', test: 'Test: ' };

/** Compares the errors of `health()` with what the owner has been told, and queues the difference. */
export class Alerter {
  readonly outbox: Outbox;

  constructor(
    private readonly engine: Engine,
    private readonly api: Api,
    private readonly channels: Channels,
  ) {
    this.outbox = new Outbox(engine, channels);
  }

  /**
   * `heldUntil` is when something that is held back may be sent. Unless due work has had its
   * chance to start, nothing begins to count as overdue.
   */
  async check(workHadChance: boolean): Promise<{ queued: boolean; heldUntil: number }> {
    const { engine, outbox } = this;
    for (let round = 0; round < ROUNDS; round++) {
      // Health has to be newer than the state, or an old finding could undo another process's news.
      const { state } = outbox;
      const problems = await this.api.problems();
      if (outbox.state.sequence !== state.sequence) continue;

      const errors = new Map<string, Problem>();
      for (const problem of problems) {
        // Trouble with the task of an alert raises no other.
        if (problem.level !== 'error' || problem.message.includes(ALERT_TASK)) continue;
        const key = this.keyOf(problem);
        const isEarly = problem.kind === 'overdue' && !workHadChance;
        if (isEarly && !state.open.some((told) => [key, problem.kind].includes(told.key))) continue;
        if (!errors.has(key)) errors.set(key, problem);
      }
      const { messages, next, heldUntil } = planAlerts(state, errors, engine.now(), this.mask);
      if (messages.length === 0) return { queued: false, heldUntil };
      const alerts = messages.map((message) => alertOf(engine.options.root, message));
      if (await outbox.send(alerts, state.sequence, next)) return { queued: true, heldUntil };
    }
    return { queued: false, heldUntil: engine.now() };
  }

  /** The message is no part of it, since its figures change. Nor is the release's folder. */
  private keyOf({ kind, jobId, file, message }: Problem): string {
    // Failed tasks may stay for weeks, and must not hide that the queue keeps growing.
    const topic = message.includes(FAILED_FOR_GOOD) ? FAILED_FOR_GOOD : undefined;
    const subject = jobId ?? (file ? relative(this.engine.options.root, file) : topic);
    return createHash('sha256').update(`${kind} ${subject}`).digest('base64url').slice(0, 16);
  }

  private readonly mask = ({ level, kind, message, file, line, jobId }: Problem): Problem => {
    const action = jobId === undefined ? null : this.engine.jobs.get(jobId)?.action;
    const secrets = [...this.channels.secrets, ...secretsOfAction(action)];
    // A job's name is no secret, even if it looks like one.
    const name = message.startsWith(`Job "${jobId}"`) ? `Job "${jobId}"` : '';
    const masked = name + maskText(message.slice(name.length), secrets);
    // This leaves out the fields that are undefined, as the store will.
    return JSON.parse(JSON.stringify({ level, kind, message: masked, file, line, jobId }));
  };
}

export function alertOf(root: string, { state, problem }: Message): Alert {
  const site = packageName(root) ?? basename(root);
  const text = `[${site}] ${LEADS[state]}${formatProblem(problem)}`;
  return { text, site, state, problem };
}
