// How far a run has come: its progress, its steps, and what it waits for.
import { sleepsUntil } from '../current-run.js';
import {
  type Advance,
  counted,
  progressInWords,
  STEP_STATES,
  shareOf,
  stepsInWords,
} from '../format.js';
import type { Run } from '../index.js';
import { badge, type Tone } from './components.js';
import { type Content, html } from './html.js';

const STEP_TONES: Record<keyof typeof STEP_STATES, Tone> = {
  begun: 'plain',
  sleeping: 'info',
  done: 'good',
};

export const progressBar = ({ progress, jobId, id }: Advance): Content =>
  progress &&
  html`<progress aria-label="Progress of ${jobId ?? id}" value="${shareOf(progress)}"></progress><small>${progressInWords(progress)}</small>`;

/** For a row of a list. Null for a run that has neither steps nor progress. */
export function advanceSummary(run: Advance | null): Content {
  if (run === null || (run.progress === null && run.steps.length === 0)) return null;
  const steps = stepsInWords(run);
  return html`<div class="advance">${progressBar(run)}${steps && html`<small>${steps}</small>`}</div>`;
}

export function stepList({ steps, stepsDone }: Run): Content {
  if (steps.length === 0) return null;
  const unlisted = stepsDone - steps.filter(({ state }) => state === 'done').length;
  const items = steps.map(
    ({ name, state }) =>
      html`<li><span>${badge(STEP_TONES[state], STEP_STATES[state])}</span><bdi>${name}</bdi></li>`,
  );
  return html`${unlisted > 0 && html`<small>After ${counted(unlisted, 'earlier step')}</small>`}<ol class="steps">${items}</ol>`;
}

export const suspendedBadge = (work: Parameters<typeof sleepsUntil>[0], now: Date): Content =>
  work?.suspendedBy && badge('info', sleepsUntil(work, now) ? 'Sleeping' : 'Suspended');
