import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';

const settings = JSON.parse(process.env.BENCH_SETTINGS);

export const { seed, baseline, quick = false } = settings;

/** The first for a real run, the second for `--quick`. */
export const size = (full, tiny) => (quick ? tiny : full);

export const rounds = (usual) => Number(settings.rounds ?? size(usual, 1));

/** A new folder, which is removed when the run ends. */
export const scratch = () => mkdtempSync(join(settings.scratch, 'site-'));
