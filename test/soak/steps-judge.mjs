import { LAST_PIECE } from './resumable.mjs';

export const STEP_FAULTS = [
  'saved work repeated',
  'rows skipped',
  'saved results changed',
  'sleeps cut short',
  'saves of a former holder accepted',
  'saves left behind',
];

/** Judges the evidence of resumable runs. Each method is an event, and `key` names a slot or task. */
export class StepsJudge {
  figures = {
    'resumable runs': 0,
    'sleeps ended': 0,
    'unsaved rows and steps repeated': 0,
    'most repeated in one attempt': 0,
    'saves of a former holder refused': 0,
  };
  #runs = new Map();
  #now = -Infinity;
  #fault;

  constructor(fault) {
    this.#fault = fault;
  }

  has(key) {
    return this.#runs.has(key);
  }

  /** No process is told a time before it is in the evidence. */
  clock(_who, now) {
    this.#now = Number(now);
  }

  resumable(_who, key) {
    if (!this.has(key)) {
      this.figures['resumable runs']++;
      this.#runs.set(key, { reached: 0, saved: 0, results: new Map(), wakesAt: Infinity });
    }
    this.#runs.get(key).repeats = 0;
  }

  /** A kill may repeat only what lies between the last save that resolved and the kill. */
  did(_who, key, pieceText) {
    const { figures } = this;
    const run = this.#runs.get(key);
    const piece = Number(pieceText);
    if (piece > run.reached + 1) this.#fault('rows skipped', `${key}, before ${piece}`);
    else if (piece <= run.saved) this.#fault('saved work repeated', `${key}, ${piece}`);
    else if (piece <= run.reached) {
      figures['unsaved rows and steps repeated']++;
      const most = Math.max(figures['most repeated in one attempt'], ++run.repeats);
      figures['most repeated in one attempt'] = most;
    }
    run.reached = Math.max(run.reached, piece);
  }

  saved(_who, key, pieceText, result) {
    const run = this.#runs.get(key);
    const piece = Number(pieceText);
    if (piece > run.reached) this.#fault('rows skipped', `${key}, ${piece}`);
    if ((run.results.get(piece) ?? result) !== result) this.#fault('saved results changed', key);
    run.results.set(piece, result);
    run.saved = Math.max(run.saved, piece);
  }

  sleeps(_who, key, until) {
    const run = this.#runs.get(key);
    run.wakesAt = Math.min(run.wakesAt, Number(until));
  }

  woke(_who, key) {
    const run = this.#runs.get(key);
    if (this.#now < run.wakesAt) this.#fault('sleeps cut short', key);
    if (!run.hasWoken) this.figures['sleeps ended']++;
    run.hasWoken = true;
  }

  lateSave(_who, id, answer) {
    if (answer === 'refused') this.figures['saves of a former holder refused']++;
    else this.#fault('saves of a former holder accepted', id);
  }

  leftBehind(_who, id) {
    this.#fault('saves left behind', id);
  }

  /** Call when any run has come to its end. */
  succeeded(key) {
    if (this.#runs.get(key)?.reached < LAST_PIECE) this.#fault('rows skipped', `${key}, its last`);
  }
}
