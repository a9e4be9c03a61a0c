import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { withPipefail } from '../../src/actions/pipefail.ts';
import { maskText } from '../../src/alerts/secrets.ts';
import { attempt, command, site } from './harness.mjs';

const DUMP = 'echo half; echo "dump: lost the connection" >&2; exit 2';

test('a dump that fails halfway fails its pipeline, and the good backup stays', async (t) => {
  const root = site(t, { backup: 'good', dump: DUMP });
  const capture = { path: 'backup', append: false };
  const { error, code } = await attempt(command('sh dump | gzip', capture), { root });
  assert.equal(
    error,
    'The command exited with code 2 in program 1 of a pipeline (if that may fail, write "(program || true) | …"): dump: lost the connection',
  );
  assert.doesNotMatch(maskText(error, []), /lost the connection/);
  assert.equal(code, 2);
  for (const line of [
    'sh dump | gzip > new && mv new backup',
    'sh dump | gzip > new || exit $?; mv new backup',
    'set -e; sh dump | gzip > new; mv new backup',
    '(cd . && A=1 sh dump "a;b"|grep -v x|gzip)',
    'for db in a b; do sh dump $db; done |\n  gzip # packed',
    'pack() { sh dump | gzip; }; pack',
    'case a in a|b) echo | sh dump | gzip;; esac',
    "sh <<'END' | gzip\nexit 2 # it's | over\nEND",
    '(set -e; sh dump; echo more) | gzip',
    'grep a missing | gzip',
  ]) {
    assert.match((await attempt(command(line), { root })).error, /code 2 in program \d/, line);
  }
  assert.match((await attempt(command('dumpp | cat'))).error, /127 in program 1 .*dumpp/);
  assert.match((await attempt(command('sh -c "kill -9 \\$\\$" | cat'))).error, /code 137/);
  assert.equal(readFileSync(join(root, 'backup'), 'utf8'), 'good');
});

test("a failure of a pipeline's last program is the command's own", async () => {
  assert.equal((await attempt(command('yes | (exit 3)'))).error, 'The command exited with code 3.');
});

test('a line with no pipeline reaches the shell as it is', () => {
  for (const line of [
    'a || b',
    `echo 'a | b' "c | $(echo ")|")" d\\|e \${f:-g|h} $((1 | 2)) >| i # j | k`,
    'case $a in b|c) d;; (e|f) g;; esac',
    'cat <<-END\n\ta | b\n\tEND\n',
    '[[ a =~ b|c ]] && (( 1 | 2 ))',
    'a | b &',
    'if a | b; then',
    "a | b $(c # it's\n)",
    'a "$(case $b in c) d "e | f";; esac)"',
    'a "$(b # )\nc "d | e")"',
    'a "$(cat <<E\n)" | "\nE\n)"',
  ]) {
    assert.equal(withPipefail(line), line);
  }
});

for (const shell of [['/bin/sh'], ['bash', '--posix']]) {
  test(`a pipeline that ends early, finds nothing or may fail is unchanged in ${shell[0]}`, (t) => {
    const cwd = site(t);
    const run = (line) => {
      const { status, stdout } = spawnSync(shell[0], [...shell.slice(1), '-c', line], { cwd });
      return { status, output: String(stdout) };
    };
    for (const line of [
      'yes | head -1',
      'set -eu; yes | cat | head -1 && echo next',
      'while :; do echo y; done | head -1',
      'echo a | grep b | wc -l',
      '(dumpp || true) | cat',
      'false | cat || true',
      'if dumpp | grep a; then echo yes; elif echo a|grep a; then echo no; fi',
      '! echo a | grep b',
      'false; echo $? "a\\tb" 😀 done | cat',
      'IFS=:; echo a:b | { read a b; echo $b; }',
      'exec 9>&1 8>&1; echo a >&9 | cat; echo b | cat >&8',
      'echo a 2>&1 | \\\n cat > file; cat file | # why\n cat',
      'cat <<A | cat; cat <<B\n1 | 2\nA\n3\nB\necho 4 | cat',
      'echo a b | while read a; do if (true) then echo $a | cat; fi done | cat',
      'for a in done if; do echo `echo $a | cat` | cat; done',
      'echo "$(echo "a | b" | cat)" | cat',
      'echo a | (exit 3)',
    ]) {
      assert.notEqual(withPipefail(line), line);
      assert.deepEqual(run(withPipefail(line)), run(line), line);
    }
    assert.equal(run(withPipefail('(exit 2) | cat')).status, 2);
  });
}
