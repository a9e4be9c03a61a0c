import { messageOf, type Problem, type ProblemKind } from '../model/problem.js';
import { didYouMean } from '../model/spelling.js';
import { show } from '../schedule/error.js';

const MAX_PROBLEMS = 100;

/** The keys of a job in code that XML has another word for, with that word and how to use it. */
const XML_NAMES = new Map([
  ['catchup', ['execmultiple', ' To run every missed slot, write <execmultiple>1</execmultiple>.']],
  ['enabled', ['active', ' To start a job disabled, write <active>0</active>.']],
  ['schedule', ['expression', ' Write a cron expression in <expression>.']],
  ['module', ['classpath', ' Name the file in <classpath>.']],
  ['handler', ['classname', ' Name the handler in <classname>.']],
]);

/** A fault at a known line of the file that is being read. */
export class LineError extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

/** The problems of one file. Past a hundred of a level, it says only that there are more. */
export class Report {
  readonly problems: Problem[] = [];
  private readonly counts = { error: 0, warning: 0 };

  constructor(
    readonly file: string,
    private readonly kind: ProblemKind = 'definition',
  ) {}

  error(line: number, message: string, jobId?: string): void {
    this.add('error', line, message, jobId);
  }

  warn(line: number, message: string, jobId?: string): void {
    this.add('warning', line, message, jobId);
  }

  caught(error: unknown): void {
    this.error(error instanceof LineError ? error.line : 1, messageOf(error));
  }

  unknown(line: number, what: string, name: string, known: Iterable<string>): void {
    if (this.counts.warning > MAX_PROBLEMS) return;
    const names = [...known];
    const [element = '', advice] = XML_NAMES.get(name.toLowerCase()) ?? [];
    const hint = names.includes(element) ? advice : didYouMean(name, names);
    this.warn(line, `Unknown ${what} ${show(name)} is ignored.${hint}`);
  }

  private add(level: Problem['level'], line: number, message: string, jobId?: string): void {
    const count = ++this.counts[level];
    const place = { level, kind: this.kind, file: this.file, line };
    if (count <= MAX_PROBLEMS) {
      this.problems.push({ ...place, message, ...(jobId !== undefined && { jobId }) });
    } else if (count === MAX_PROBLEMS + 1) {
      this.problems.push({ ...place, message: `Further ${level}s in this file are not listed.` });
    }
  }
}
