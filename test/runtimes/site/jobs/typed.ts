import type { RunContext } from 'visitcron';

// Node cannot strip an enum, so this needs a compiler there.
enum Rhythm {
  Daily,
}

export default ({ log }: RunContext): void => log(Rhythm[Rhythm.Daily]);
