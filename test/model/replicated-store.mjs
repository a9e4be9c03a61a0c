const READS = ['poll', 'members', 'tasks', 'taskPage', 'runs', 'receipts', 'inspect'];

/**
 * A store that can fail over to a replica which lacks the last commits. The replica hands out the
 * lost version numbers again. As with a database, a connection asks only for the versions above the
 * last that it saw, so it is not told of the loss once others have written as much as was lost.
 */
export class ReplicatedStore {
  #newStore;
  #primary;
  #log = [];
  /** A closed cron cannot be brought back, so nothing before its end is lost. */
  #replicated = 0;
  #sessions = new Set();
  #version = 0;
  #turn = Promise.resolve();

  /** `newStore` gives an empty store, which does the same whenever it is given the same calls. */
  constructor(newStore) {
    this.#newStore = newStore;
    this.#primary = newStore();
  }

  connect(member) {
    return this.#inTurn(async () => {
      const session = { member, connection: await this.#primary.connect(member), seen: 0 };
      this.#sessions.add(session);
      const get = (connection, name) =>
        typeof connection[name] === 'function'
          ? (...args) => this.#inTurn(() => this.#call(session, name, args))
          : connection[name];
      return new Proxy(session.connection, { get });
    });
  }

  /** Goes back to just before the last so many commits that changed a job or a task. */
  failOver(commits = 1) {
    return this.#inTurn(async () => {
      for (let lost = 0; lost < commits && this.#log.length > this.#replicated; ) {
        if (this.#log.pop().isCommit) lost++;
      }
      this.#primary = this.#newStore();
      this.#version = 0;
      for (const session of this.#sessions) {
        session.connection = await this.#primary.connect(session.member);
        session.isMoved = session.hasPolled;
      }
      for (const { session, name, args } of this.#log) await this.#write(session, name, args);
    });
  }

  #inTurn(work) {
    const result = this.#turn.then(work);
    this.#turn = result.catch(() => {});
    return result;
  }

  async #call(session, name, args) {
    if (name === 'poll') return this.#poll(session, args);
    if (READS.includes(name)) return session.connection[name](...args);
    const answer = await this.#write(session, name, args);
    this.#log.push({ session, name, args, isCommit: isCommit(name, answer) });
    if (name === 'close') this.#replicated = this.#log.length;
    return answer;
  }

  async #write({ connection }, name, args) {
    const answer = await connection[name](...args);
    if (name === 'updateJobs') this.#version = Math.max(this.#version, ...answer);
    return answer;
  }

  async #poll(session, args) {
    const changes = await session.connection.poll(...args);
    const { seen, isMoved } = session;
    Object.assign(session, { seen: this.#version, isMoved: false, hasPolled: true });
    const asksForAll = args.some(Boolean);
    if (!isMoved || asksForAll || seen > this.#version) return changes;
    const jobs = changes.jobs.filter(({ version }) => version > seen);
    return { ...changes, complete: false, jobs, removedJobs: this.#removed(changes) };
  }

  #removed({ jobs }) {
    const updates = this.#log.flatMap(({ name, args }) => (name === 'updateJobs' ? args[0] : []));
    const isGone = ({ id, remove }) => remove && !jobs.some((job) => job.id === id);
    return [...new Set(updates.filter(isGone).map(({ id }) => id))];
  }
}

function isCommit(name, answer) {
  if (name === 'updateJobs') return answer.some(Boolean);
  if (name === 'handOver') return answer.accepted.length + answer.claimed.length > 0;
  if (name === 'save') return answer;
  return ['enqueue', 'enqueueAll', 'steerTask'].includes(name);
}
