import { every, FIELD_LIKE, type Recogniser } from './recogniser.js';
import { withoutYear } from './with-year.js';

const YEARS = /^(\*|\d{4})[\d,/-]*$/;
const AWS_ZONE = 'AWS goes by UTC unless it is told otherwise, so set timezone too.';
const USE_BOUNDS = 'For certain years only, use a schedule with "start" and "end".';

export const aws: Recogniser = (text, words, zone) => {
  const [, kind, inside = ''] = /^(cron|rate|at) ?\( ?(.*?) ?\)$/.exec(text) ?? [];
  const what = `an AWS EventBridge ${kind ?? 'cron'} expression`;
  if (kind === 'rate') return { what, ours: every(inside) };
  if (kind === 'at') return { what, ours: () => ({ at: inside.toUpperCase() }), advice: AWS_ZONE };
  // AWS wants a ? in one of its day fields, which stand where we have the hour and the month.
  const hasItsMark = (words[2] === '?' || words[4] === '?') && words[3] !== '?';
  if (!kind && !(hasItsMark && words.length === 6 && YEARS.test(words[5] ?? ''))) return undefined;
  const fields = kind ? inside.split(' ') : words;
  const [year = '*', extra] = fields.slice(5);
  return {
    what: `${what}, which has minutes first and a year last, where our six fields start with seconds`,
    ours: () => (extra ? undefined : withoutYear(['0', ...fields.slice(0, 5)], year, zone)),
    advice: zone === undefined ? AWS_ZONE : undefined,
    otherwise: year === '*' ? undefined : USE_BOUNDS,
  };
};

export const lastIsYear: Recogniser = (_, words, zone) => {
  const [fields, year = ''] = [words.slice(0, -1), words.at(-1)];
  const isQuartz = fields.length === 6 && (YEARS.test(year) || year === '?');
  if (!isQuartz && !(fields.length === 5 && YEARS.test(year) && /^\d/.test(year))) return undefined;
  if (!fields.every((field) => FIELD_LIKE.test(field))) return undefined;
  return {
    what: `${isQuartz ? 'a Quartz expression of 7 fields' : 'an expression'} with a year last, which ours do not have`,
    ours: () => withoutYear(isQuartz ? fields : ['0', ...fields], year, zone),
    otherwise: year === '*' ? undefined : USE_BOUNDS,
  };
};
