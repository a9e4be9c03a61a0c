import type { Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { answerChannel, Relayed, relay } from './relay.js';
import { oneLine, sanitize, toJson } from './text.js';

type Done = (error?: Error | null) => void;

const CLEAR_LINE = '\r\x1b[K';

/** Stdout holds a command's answer and nothing else. All else goes to stderr, sanitized. */
export class Terminal {
  exitCode = 0;
  /** Nothing takes the answers any more. */
  hasLostReader = false;
  private readonly stdout: Writable = answerChannel() ?? process.stdout;
  private readonly out = this.stdout.write.bind(this.stdout);
  private readonly err = process.stderr.write.bind(process.stderr);
  private hasStatus = false;
  private hasAnswered = false;

  constructor(readonly json: boolean) {
    // A reader such as `head` may leave early, and that must not end a run.
    for (const stream of [this.stdout, process.stderr]) {
      stream.on('error', (error: NodeJS.ErrnoException) => {
        this.hasLostReader ||= stream === this.stdout;
        if (error.code !== 'EPIPE') this.exitCode ||= 1;
      });
    }
  }

  /** Prints the value with `--json`, and else the lines, which must be sanitized already. */
  answer(value: unknown, lines: string[]): void {
    this.hasAnswered = true;
    this.event(value, lines, 2);
  }

  /** One of many answers, which in JSON takes one line unless it is indented. */
  event(value: unknown, lines: string[], indent?: number): void {
    this.status('');
    this.out(`${this.json ? toJson(value, indent) : lines.join('\n')}\n`);
  }

  note(text: string): void {
    this.status('');
    this.err(`${oneLine(text)}\n`);
  }

  fail(error: unknown): void {
    if (error instanceof Relayed) {
      this.exitCode ||= error.exitCode;
      return;
    }
    this.exitCode ||= 1;
    const text = error instanceof Error ? error.message : String(error);
    // A mistyped argument is quoted back, and may be a URL with a password.
    const message = text
      .replace(/(:\/\/[^\s:/]*:)\S*@/g, '$1***@')
      .replace(/(password=)[^\s&']*/gi, '$1***');
    this.status('');
    if (this.json && !this.hasAnswered) this.event({ error: message }, []);
    else this.err(`visitcron: ${sanitize(message).replaceAll('\n', '\n  ')}\n`);
  }

  /** A line that the next status, or any other output, replaces. */
  status(text: string): void {
    if (text !== '' || this.hasStatus) this.err(CLEAR_LINE + text);
    this.hasStatus = text !== '';
  }

  /** From now on, what the site's code prints goes to stderr. */
  async redirectSiteOutput(): Promise<void> {
    if (this.json && this.stdout === process.stdout) await relay(this.out);
    for (const stream of [process.stdout, process.stderr]) {
      const decoder = new StringDecoder();
      stream.write = (chunk: string | Uint8Array, second?: BufferEncoding | Done, third?: Done) => {
        this.status('');
        const text = typeof chunk === 'string' ? chunk : decoder.write(chunk);
        this.err(sanitize(text), typeof second === 'function' ? second : third);
        // A writer that was told to wait would listen for "drain" on the wrong stream.
        return true;
      };
    }
  }

  /** Resolves when a slow reader has been handed everything. */
  async flush(): Promise<void> {
    await Promise.all([this.out, this.err].map((write) => new Promise((done) => write('', done))));
  }
}
