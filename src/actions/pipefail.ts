// The shell's own `set -o pipefail` will not do. The dash of Debian 12 lacks it, and it fails
// `yes | head -1`, which would skip whatever follows after `&&`.
import { pipelinesIn } from './pipelines.js';

/** The line that the shell writes to stderr when a pipeline fails for an earlier program. */
export const PIPELINE_FAILURE =
  /^visitcron: program (\d+) of a pipeline exited with code (\d+)\n?/m;

/** It exits with 1 when nothing matches, and with 2 for an error. */
const GREP = /^(\S*\/)?[efz]?grep\s/;

/**
 * Rewrites a line for /bin/sh so that a pipeline fails if any of its programs does, other than by
 * SIGPIPE. Each stage writes its exit code to a spare descriptor, and one more stage reads them.
 */
export function withPipefail(line: string): string {
  const pipelines = pipelinesIn(line);
  if (pipelines.length === 0) return line;
  const isFree = (fd: number) => !new RegExp(`\\b${fd}[<>]|[<>]&${fd}`).test(line);
  const [codes = 8, output = 9] = [3, 4, 5, 6, 7, 8, 9].filter(isFree).slice(-2);

  const insertions = new Map<number, string>();
  for (const stages of pipelines) {
    for (const [index, { start, end }] of stages.entries()) {
      const harmless = GREP.test(line.slice(start, end)) ? 1 : 0;
      const before = index === 0 ? '{ { ' : '';
      const verdict = `; } ${codes}>&1 >&${output} | visitcron_status ${index + 1}; } ${output}>&1 `;
      const after = index === stages.length - 1 ? verdict : '';
      // `&& :` hands `$?` on to the stage without tripping `set -e`.
      insertions.set(start, `${before}{ visitcron_stage ${index + 1} ${harmless} $? && :; ( `);
      insertions.set(end, ` ) ${codes}>&- ${output}>&-; }${after}`);
    }
  }
  const rewritten = [...line.split(''), ''].map((char, at) => (insertions.get(at) ?? '') + char);
  return functionsFor(codes) + rewritten.join('');
}

/** They take one line, so the shell's messages keep their line numbers. */
function functionsFor(codes: number): string {
  return `
    visitcron_stage() { trap "echo $1 $2 \\$? >&${codes}" EXIT; return "$3"; };
    visitcron_status() (
      last=1 failed=;
      while IFS=' ' read -r stage harmless code; do
        case $stage:$code in
          "$1":*) last=$code;;
          *:0 | *:141 | *:"$harmless") ;;
          *) [ "$failed" ] || failed=$stage cause=$code;;
        esac;
      done;
      if [ "$last" != 0 ] || [ -z "$failed" ]; then exit "$last"; fi;
      echo "visitcron: program $failed of a pipeline exited with code $cause" >&2;
      exit "$cause"
    );
  `.replace(/\n\s*/g, ' ');
}
