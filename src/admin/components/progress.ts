// How far a run has come: its progress, its steps, and what it waits for.

import { sleepsUntil } from '../../current-run.js';
import {
  counted,
  progressInWords,
  type RunProgress,
  STEP_STATES,
  shareOf,
  stepsInWords,
} from '../../format.js';
import type { QueuedTask, Run } from '../../index.js';
import { badge, small, type Tone } from '../ui/elements.js';
import { type Content, html } from '../ui/html.js';

const STEP_TONES: Record<keyof typeof STEP_STATES, Tone> = {
  begun: 'plain',
  sleeping: 'info',
  done: 'good',
};

export const progressBar = ({ progress, jobId, id }: RunProgress): Content =>
  progress &&
  html`<progress aria-label="Progress of ${jobId ?? id}" value="${shareOf(progress)}"></progress>
    ${small(progressInWords(progress))}`;

/** For a row of a list. Null for a run that has neither steps nor progress. */
export function progressSummary(run: RunProgress | null): Content {
  if (run === null || (run.progress === null && run.steps.length === 0)) return null;
  return html`<div class="progress">${progressBar(run)}${small(stepsInWords(run))}</div>`;
}

export function stepList({ steps, stepsDone }: Run): Content {
  if (steps.length === 0) return null;
  const unlisted = stepsDone - steps.filter(({ state }) => state === 'done').length;
  const items = steps.map(
    ({ name, state }) =>
      html`<li><span>${badge(STEP_TONES[state], STEP_STATES[state])}</span><bdi>${name}</bdi></li>`,
  );
  const earlier = unlisted > 0 && `After ${counted(unlisted, 'earlier step')}`;
  return html`${small(earlier)}<ol class="steps">${items}</ol>`;
}

export const suspendedBadge = (work: Run | QueuedTask | null, now: Date): Content =>
  work?.suspendedBy && badge('info', sleepsUntil(work, now) ? 'Sleeping' : 'Suspended');
