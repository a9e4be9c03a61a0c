import type { Result } from '../../model/run.js';

/** The most characters of output that a run shows. */
export const MAX_OUTPUT = 16 * 1024;

/** The end of what an attempt has written. */
export interface Tail {
  text: string;
  /** How many characters came before `text`. */
  start: number;
}

export type Output = Pick<Result, 'output' | 'outputOmitted'>;

export function append(tail: Tail, line: string): void {
  tail.text += `${tail.text && '\n'}${line}`;
  if (tail.text.length <= 4 * MAX_OUTPUT) return;
  tail.start += tail.text.length - MAX_OUTPUT;
  tail.text = tail.text.slice(-MAX_OUTPUT);
}

/** As a run shows it, whether it is running or has ended. */
export function shown({ text, start }: Tail): Output {
  if (start === 0 && text.length <= MAX_OUTPUT) return { output: text };
  const kept = text.slice(1 - MAX_OUTPUT);
  // The copy lets go of the long text, which a slice would keep in memory.
  return { output: `…${Buffer.from(kept)}`, outputOmitted: start + text.length - kept.length };
}
