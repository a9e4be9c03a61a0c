import assert from 'node:assert/strict';
import { MINUTE } from '../job-model.mjs';

const iso = (time) => new Date(time).toISOString();

/**
 * Every slot of one job, from its schedule alone, and what has become of each. A slot is `owed`,
 * `done`, `failed` for good, or `waived` by policy or by the owner. Only a handler can make it
 * done, and history can waive it only where the policy or an order of the owner allows that.
 */
export class JobAccount {
  /** The present one first. */
  ids;
  enabled = true;
  /** The minutes between slots that the owner has set. */
  edited;
  #slots = new Map();
  #enteredUpTo;
  /** The failed slots that the owner has asked for and that have yet to end, oldest first. */
  #replay = [];
  /** The slot whose run was open when a replay was stopped. */
  #stoppedAt;
  #mayCancel = false;
  /** A run that went wrong, with no success or dismissal since. */
  #unresolved;
  #mayRest = false;

  /** `declared` has a slot `every` so many minutes, or one `at` a time. */
  constructor(id, declared, now) {
    this.ids = [id];
    this.declared = declared;
    this.#enteredUpTo = now;
  }

  get id() {
    return this.ids[0];
  }

  /** What `failedSlots` has to hold. */
  get kept() {
    return this.declared.catchUp === 'all' ? this.#in('failed') : [];
  }

  get isReplaying() {
    return this.#replay.length > 0;
  }

  get isSettled() {
    return this.#in('owed').length + this.kept.length === 0 && !this.isReplaying;
  }

  passed(now) {
    const { at, every } = this.declared;
    const step = (this.edited ?? every) * MINUTE;
    const from = this.#enteredUpTo;
    this.#enteredUpTo = now;
    if (!this.enabled) return;
    const enter = (time) => this.#slots.set(time, { time, state: 'owed' });
    if (at > from && at <= now) enter(at);
    for (let time = from - (from % step) + step; time <= now; time += step) enter(time);
  }

  toggled(on) {
    this.enabled = on;
    // Where each slot matters, history has to say which were given up.
    if (!on && this.declared.catchUp !== 'all') this.#waive(({ id }) => !id);
  }

  retried() {
    // A replay that is under way does not go back.
    const from = this.#replay[0]?.time ?? 0;
    this.#replay = this.kept.filter(({ time }) => time >= from);
  }

  cancelled(shown) {
    this.#mayCancel = true;
    this.#stopReplay(shown);
  }

  dismissed(shown) {
    for (const slot of this.#in('failed')) slot.state = 'waived';
    this.#unresolved = undefined;
    this.#stopReplay(shown);
  }

  /** A handler was called. */
  started({ id, scheduledAt }, succeeds) {
    const slot = this.#slotOf(id, scheduledAt);
    const isAsked = this.#replay.includes(slot) || slot === this.#stoppedAt;
    assert.ok(!slot.hasEnded || isAsked, `${this.#name(slot)} ran again unasked`);
    slot.worked ||= succeeds;
  }

  /** History has a new entry. */
  recorded({ id, scheduledAt, status, willRetry, error }) {
    const { catchUp, maxCatchUp } = this.declared;
    if (status === 'skipped' && catchUp === 'all' && !this.enabled) {
      return this.#waive((slot) => slot.time <= scheduledAt && !slot.id);
    }
    const slot = this.#slotOf(id, scheduledAt);
    const name = this.#name(slot);
    const isEarlier = ({ time, id }) => time < slot.time && !id;
    if (catchUp !== 'all' || status === 'skipped') this.#waive(isEarlier);
    this.#mayRest = status === 'interrupted' || /^Interrupted/.test(error);
    if (willRetry) return;
    const isRepeat = slot.hasEnded;
    slot.hasEnded = true;
    if (isRepeat) this.#repeated(slot);
    if (status === 'succeeded') {
      assert.ok(slot.worked, `${name} is recorded as a success that no handler saw`);
      slot.state = 'done';
      this.#unresolved = undefined;
    } else if (status === 'skipped') {
      assert.ok(catchUp === 'skip' || maxCatchUp, `${name} was skipped against the policy`);
      slot.state = 'waived';
    } else {
      assert.ok(status !== 'cancelled' || this.#mayCancel, `${name} was cancelled by nobody`);
      if (!isRepeat) slot.state = status === 'cancelled' ? 'waived' : 'failed';
      this.#unresolved = slot;
    }
    this.#mayCancel = false;
  }

  /** `shown` is the job as `jobs()` gives it, and `problems` are those of `health()`. */
  check(shown, problems, now) {
    const isNamed = problems.some(
      ({ level, kind, jobId }) =>
        level === 'error' && ['failing', 'crashed'].includes(kind) && jobId === this.id,
    );
    for (const slot of this.#in('owed')) {
      assert.ok(this.#isOwed(slot, shown, now), `${this.#name(slot)} was lost in silence`);
    }
    const { kept } = this;
    const failure = kept[0] ?? (this.enabled && this.#unresolved);
    if (failure) assert.ok(isNamed, `${this.#name(failure)} went wrong, and health is silent`);
    const [first, last] = [kept[0], kept.at(-1)].map((slot) => slot && new Date(slot.time));
    const expected = first ? { count: kept.length, first, last } : null;
    const [has, needs] = [shown?.failedSlots ?? null, expected].map((s) => JSON.stringify(s));
    assert.ok(has === needs, `${this.id} has the failed slots ${has}, and not ${needs}`);
  }

  /** Whether the site says that it will run the slot. The end of a scenario holds it to that. */
  #isOwed({ time, id }, shown, now) {
    if (!shown) return false;
    const { running, pendingRun, backlog, nextRunAt } = shown;
    if (running || pendingRun?.id.endsWith(`@${time}`)) return true;
    if (id) return false;
    if (this.declared.catchUp === 'all') return backlog !== null && backlog.since <= time;
    return pendingRun !== null || (nextRunAt !== null && (nextRunAt <= now || this.#mayRest));
  }

  #repeated(slot) {
    const [next] = this.#replay;
    const isInTurn = slot === next || slot === this.#stoppedAt;
    assert.ok(isInTurn, `${this.#name(slot)} ran again, where ${next && iso(next.time)} was next`);
    if (slot === next) this.#replay.shift();
    this.#stoppedAt = undefined;
  }

  #stopReplay({ running, pendingRun }) {
    const waiting = pendingRun && [...this.#slots.values()].find(({ id }) => id === pendingRun.id);
    const open = running ? (this.#stoppedAt ?? this.#replay[0]) : waiting;
    this.#stoppedAt = open?.hasEnded ? open : undefined;
    this.#replay = [];
  }

  #slotOf(id, scheduledAt) {
    const slot = this.#slots.get(scheduledAt.getTime());
    assert.ok(slot, `${this.id} ran ${iso(scheduledAt)}, which is not a slot of it`);
    // A process may have claimed it and died, just before the owner disabled the job.
    if (!slot.id) slot.state = 'owed';
    slot.id ??= id;
    assert.ok(id === slot.id, `${this.#name(slot)} ran as ${slot.id}, and then as ${id}`);
    return slot;
  }

  #waive(isCovered) {
    for (const slot of this.#in('owed').filter(isCovered)) slot.state = 'waived';
  }

  #in(state) {
    return [...this.#slots.values()].filter((slot) => slot.state === state);
  }

  #name({ time }) {
    return `${this.id} at ${iso(time)}`;
  }
}
