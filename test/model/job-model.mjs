import assert from 'node:assert/strict';

export const MINUTE = 60_000;
export const RETRY_DELAY = 7 * MINUTE;

/** Drops repeats from a list of plain values. */
export const distinct = (states) => [
  ...new Map(states.map((s) => [JSON.stringify(s), s])).values(),
];

/**
 * What the manual promises of one job that is due `every` so many minutes. A crash may or may not
 * let a write through, so it keeps every state that the job could be in. Each start rules some
 * out, and a start that none allows is a fault.
 */
export class JobModel {
  override = {};
  toggle = null;
  #attempts = new Map();
  /** The states if the end of the last run was not written. */
  #unrecorded = [];

  constructor(id, declared, now) {
    Object.assign(this, { id, declared });
    this.states = [{ cursor: now, backlog: [], open: null, last: 0 }];
  }

  get settings() {
    return { ...this.declared, ...this.override };
  }

  get enabled() {
    return this.toggle ?? true;
  }

  /** `parts` are any of `declared`, `override` and `toggle`. */
  change(parts, now) {
    const { settings, enabled } = this;
    const owes = enabled && settings.catchUp === 'all';
    const before = this.states.map((state) => ({ state, due: this.#due(state, now) }));
    Object.assign(this, parts);
    this.states = before.map(({ state, due }) => {
      if (this.settings.every !== settings.every) {
        return { ...state, cursor: Math.max(now, state.last), backlog: owes ? due : [] };
      }
      const woken = this.enabled && !enabled;
      return woken ? { ...state, cursor: Math.max(now, state.cursor), backlog: [] } : state;
    });
  }

  started({ slot, attempt, fails }, now) {
    const what = `${this.id} ran ${new Date(slot).toISOString()}, attempt ${attempt},`;
    assert.ok(attempt > (this.#attempts.get(slot) ?? 0), `${what} which was claimed before`);
    this.#attempts.set(slot, attempt);
    const next = this.states.map((state) => this.#claimed(state, now));
    this.#unrecorded = next.filter(
      (state) => this.#mayStart(state, now) && state.open.slot === slot,
    );
    assert.ok(this.#unrecorded.length > 0, `${what} where the model has ${JSON.stringify(next)}`);
    this.states = this.#unrecorded.map((state) => {
      const { failures } = state.open;
      const again = fails && failures < this.settings.retries;
      const notBefore = now + RETRY_DELAY * 2 ** failures;
      return { ...state, open: again ? { slot, failures: failures + 1, notBefore } : null };
    });
  }

  recorded() {
    this.#unrecorded = [];
  }

  /** With `claiming`, the process may have claimed a slot that it did not live to start. */
  crashed(now, claiming) {
    const claimed = claiming ? this.states.map((state) => this.#claimed(state, now)) : [];
    const running = [...this.#unrecorded, ...claimed].map((state) =>
      this.#mayStart(state, now) ? { ...state, open: { ...state.open, notBefore: 0 } } : state,
    );
    this.states = distinct([...this.states, ...running]);
    this.#unrecorded = [];
  }

  /** A visit has done all that it will. */
  settled(now) {
    const next = this.states.map((state) => this.#claimed(state, now));
    this.states = distinct(next.filter((state) => !this.#mayStart(state, now)));
    assert.ok(this.states.length > 0, `${this.id} did not run ${JSON.stringify(next)} by ${now}`);
    this.#unrecorded = [];
  }

  #due({ cursor, backlog }, now) {
    const every = this.settings.every * MINUTE;
    const slots = backlog.filter((slot) => slot <= now);
    for (let slot = cursor - (cursor % every) + every; slot <= now; slot += every) slots.push(slot);
    return slots;
  }

  #mayStart({ open }, now) {
    return this.enabled && open !== null && now >= Math.max(open.slot, open.notBefore);
  }

  /** The state once the next slot has been opened or passed over. */
  #claimed(state, now) {
    const due = this.#due(state, now);
    if (!this.enabled || state.open || due.length === 0) return state;
    const { catchUp } = this.settings;
    const slot = catchUp === 'all' ? due[0] : due.at(-1);
    const backlog = state.backlog.filter((owed) => owed > slot);
    const moved = { ...state, cursor: Math.max(state.cursor, slot), backlog };
    if (catchUp === 'skip' && now - slot > 5 * MINUTE) return moved;
    return { ...moved, last: slot, open: { slot, failures: 0, notBefore: 0 } };
  }
}
