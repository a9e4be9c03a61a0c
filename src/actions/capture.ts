import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { chmod, chown, mkdir, realpath, rename, stat } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { ActionCall, Capture } from '../model/action.js';
import { retryWhileHeldAsync } from '../model/held-files.js';
import { withScratchPath } from './scratch.js';

/** Writes the output to `sink`, if there is one, and leaves it open. Rejects if the run failed. */
type Produce = (sink?: Writable) => Promise<void>;

/** Saves the output to the capture file, if any. Replacing it is atomic, and only on success. */
export async function withCapture(
  capture: Capture | null,
  { root, run }: ActionCall,
  produce: Produce,
): Promise<void> {
  if (capture === null) return produce();
  const wanted = resolve(root, capture.path);
  await mkdir(dirname(wanted), { recursive: true });
  const path = await realpath(wanted).catch(() => wanted);
  const old = await stat(path).catch(() => null);
  // A device such as /dev/null must be written to, never replaced.
  if (capture.append || (old && !old.isFile())) return writeOutput(path, { flags: 'a' }, produce);

  const prefix = `.${basename(path).slice(0, 50)}.visitcron-`;
  return withScratchPath(dirname(path), prefix, async (draft) => {
    await writeOutput(draft, { flags: 'wx', mode: old?.mode, flush: true }, produce);
    if (old) {
      // A run by root must not take the file from the site. Others may not give files away.
      await chown(draft, old.uid, old.gid).catch(() => {});
      await chmod(draft, old.mode);
    }
    run.signal.throwIfAborted();
    await retryWhileHeldAsync(() => rename(draft, path));
  });
}

async function writeOutput(
  path: string,
  options: { flags: string; mode?: number; flush?: boolean },
  produce: Produce,
): Promise<void> {
  const sink = createWriteStream(path, options);
  const closed = finished(sink).catch(() => {});
  try {
    await once(sink, 'open');
    await produce(sink);
  } catch (error) {
    if (!sink.errored) throw error;
  } finally {
    sink.end();
    await closed;
  }
  const cause = sink.errored;
  if (!cause) return;
  throw new Error(`The output could not be saved to ${path}: ${cause.message}`, { cause });
}
