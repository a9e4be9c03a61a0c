import { appendFileSync, closeSync, renameSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { heldCodes, retryWhileHeld } from '../model/held-files.js';
import { oneLine } from '../model/log.js';
import { messageOf, type Problem } from '../model/problem.js';
import type { Run } from '../model/run-view.js';
import { createPrivateFile, makePrivateFolder, unless } from '../store/file/folder.js';

const MAX_BYTES = 1024 * 1024;

/** A line for every run that ends. When the file is full it moves to `.1`, in place of the last. */
export class RunLog {
  private lines: string[] = [];

  constructor(
    private readonly path: string,
    private readonly maxBytes = MAX_BYTES,
    private readonly report: (problem: Problem) => void,
  ) {}

  add({ endedAt, jobId, id, status, duration, scheduledAt, attempt, code, error }: Run): void {
    if (endedAt === null) return;
    const fields = [
      endedAt.toISOString(),
      jobId ?? `task ${id}`,
      status,
      `for ${scheduledAt.toISOString()}`,
      `attempt ${attempt}`,
      `${duration} ms`,
      code === null ? [] : `code ${code}`,
      error?.slice(0, 300) ?? [],
    ];
    const line = fields.flat().map(oneLine);
    if (this.lines.push(`${line.join('\t')}\n`) === 1) setImmediate(() => this.flush());
  }

  flush(): void {
    const { path, maxBytes, lines } = this;
    this.lines = [];
    try {
      let size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      let text = '';
      for (const line of lines) {
        const bytes = Buffer.byteLength(line);
        if (size > 0 && size + bytes > maxBytes) {
          this.append(text);
          // While a viewer holds the file on Windows, it grows past its limit.
          unless(['ENOENT', ...heldCodes()], () => renameSync(path, `${path}.1`));
          [size, text] = [0, ''];
        }
        size += bytes;
        text += line;
      }
      this.append(text);
    } catch (error) {
      const message = `The run log cannot be written: ${messageOf(error)}`;
      this.report({ level: 'warning', kind: 'store', file: path, message });
    }
  }

  private append(text: string): void {
    if (text === '') return;
    makePrivateFolder(dirname(this.path));
    unless(['EEXIST'], () => closeSync(createPrivateFile(this.path)));
    retryWhileHeld(() => appendFileSync(this.path, text));
  }
}
