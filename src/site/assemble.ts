import { existsSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { perform } from '../actions/perform.js';
import { MAX_TASK_BYTES } from '../definitions/task-input.js';
import type { Watched } from '../definitions/watched.js';
import { Engine } from '../engine/engine.js';
import type { Reporter } from '../engine/reporter.js';
import type { StoreFault } from '../engine/store-fault.js';
import type { Problem } from '../model/problem.js';
import type { Folders } from '../queue/folders.js';
import { Queue } from '../queue/queue.js';
import { hasStore } from '../store/file/location.js';
import { SiteDefinitions } from './definitions.js';
import type { Host } from './host.js';
import { Site } from './site.js';

export interface Assembly {
  host: Host;
  me: string;
  now(): number;
  /** Null if the site has another store and names no folder. */
  stateDir: string | null;
  reporter: Reporter;
  fault: StoreFault;
  slept: Watched | null;
  isActive(): boolean;
  rested(dueAt: number): void;
}

/** Connects to the store, and builds a site on it. */
export async function assemble(assembly: Assembly): Promise<Site> {
  const { host, me, now, reporter, fault, isActive } = assembly;
  const { options, gate } = host;
  const {
    root,
    handlers = {},
    context,
    scriptHost = null,
    concurrency = 4,
    guest = false,
  } = options;
  const { connection, notes } = await connect(assembly);
  fault.location = connection.location;
  if (connection.remote) gate.lookEveryMs = 2000;

  const definitions = new SiteDefinitions(options, reporter, now, assembly.slept);
  const engine = new Engine(connection, {
    me,
    now,
    concurrency,
    executes: guest || options.execute !== false,
    guest,
    reporter,
    fault,
    traffic: gate,
    definitions: (settings) => definitions.reload(settings),
    rested: assembly.rested,
    detached: host.detached,
    handlers,
    context,
    root,
    scriptHost,
    perform,
  });
  const folders = openFolders(assembly, engine);
  const queue = new Queue(engine, { folders, isActive });
  for (const note of notes) reporter.problem(note);
  return new Site({ host, engine, definitions, queue, folders, notes, isActive });
}

async function connect({ host, me, stateDir, reporter, slept }: Assembly) {
  const { store, root, stateDir: chosen } = host.options;
  const notes: Problem[] = [];
  if (store) return { connection: await store.connect({ id: me }), notes };

  const { fileStore } =
    require('../store/file/store.js') as typeof import('../store/file/store.js');
  const dir = stateDir as string;
  const isNew = !hasStore(dir);
  const connection = await fileStore(dir, (problem) => reporter.problem(problem)).connect({
    id: me,
  });
  if (isNew && slept) {
    const message =
      'The store was deleted before this process had read it, so jobs start afresh. To keep its toggles, edits and tasks, restore the folder from a backup.';
    notes.push({ level: 'warning', kind: 'store', file: dir, message });
  }
  if (isNew && chosen === undefined) {
    const { christen } = require('./namesakes.js') as typeof import('./namesakes.js');
    notes.push(...christen(dir, root));
  }
  return { connection, notes };
}

function openFolders({ host, stateDir }: Assembly, engine: Engine): Folders | null {
  const { root, queue = {} } = host.options;
  const { sizeLimit = Infinity, maxTaskBytes = MAX_TASK_BYTES } = queue;
  const own = stateDir && join(stateDir, 'pickup');
  // Tasks that were spilled still come back after the limit has been taken away.
  const spillDir = own && (sizeLimit < Infinity || existsSync(own)) ? own : null;
  const pickupDir = queue.pickupDir ? resolve(root, queue.pickupDir) : spillDir;
  const priorityDir = queue.priorityDir ? resolve(root, queue.priorityDir) : null;
  if (pickupDir === null && priorityDir === null) return null;
  const real = (dir: string | null) => (dir && existsSync(dir) ? realpathSync(dir) : null);
  const formerDir = [null, real(pickupDir), real(priorityDir)].includes(real(own)) ? null : own;

  const { Folders } = require('../queue/folders.js') as typeof import('../queue/folders.js');
  const arrived = () => {
    engine.dispatcher.tasks.want();
    engine.resume();
  };
  return new Folders(engine, {
    root,
    sizeLimit,
    maxTaskBytes,
    pickupDir,
    priorityDir,
    formerDir,
    arrived,
  });
}
