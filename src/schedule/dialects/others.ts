import { NICKNAMES } from '../cron-expression.js';
import { CRON_FIELDS, type FieldLimits } from '../cron-items.js';
import { withZone } from '../cron-text.js';
import { every, type Recogniser } from './recogniser.js';

/** `H` and `H(8-17)` in Jenkins, and `~` and `8~17` in OpenBSD and cronie. */
const RANDOM_VALUE = /(?<=^|,)(?:h(?![a-z])(?:\((\d+)-(\d+)\))?|(\d*)~(\d*))(\/?)/g;

export const randomValue: Recogniser = (text, words, zone) => {
  const index = words.findIndex((word) => word.search(RANDOM_VALUE) >= 0);
  if (index < 0 || words.length < 5 || words.length > 6) return undefined;
  const fields = CRON_FIELDS.slice(6 - words.length);
  const fixed = words.map((word, place) => {
    const { min, max } = fields[place] as FieldLimits;
    return word.replace(RANDOM_VALUE, (_, low, high, from, to, slash) => {
      const [first, last] = [low || from, high || to];
      if (!slash) return first || min;
      return first || last ? `${first || min}-${last || max}/` : '*/';
    });
  });
  return {
    what: text.includes('~')
      ? 'an expression with ~, for which OpenBSD and cronie pick a value at random'
      : 'a Jenkins expression, whose H is a value that Jenkins picks',
    ours: () => withZone(zone, fixed.join(' ')),
    advice: 'That takes the first value of each choice, and any other would do.',
    field: fields[index]?.name,
  };
};

const SYSTEMD =
  /^(?:oncalendar=)?(?:([a-z,.]+) )?(?:\*-([\d*,./]+)-([\d*,./]+) )?([\d*,./]+):([\d*,./]+)(?::([\d*,./]+))?$/;

export const systemd: Recogniser = (text, _, zone) => {
  const [found, weekday = '*', month = '*', day = '*', hour, minute, second = '0'] =
    SYSTEMD.exec(text) ?? [];
  if (!found) return undefined;
  const fields = [second, minute, hour, day, month, weekday].join(' ').replaceAll('..', '-');
  // systemd wants both of its day fields to match.
  const isSame = weekday === '*' || day === '*';
  return {
    what: 'a time as systemd writes it',
    ours: () =>
      isSame ? withZone(zone, fields.replace(/\b0(?=\d)/g, '').replace(/^0 /, '')) : undefined,
  };
};

/** Our other forms without their keys, and nicknames that are not ours. */
export const otherForm: Recogniser = (text, _, zone) => {
  const nickname = `@${text.replace(/^oncalendar=|^@every_(minute|second)$/, (_, unit) => (unit ? `${unit}ly` : ''))}`;
  if (NICKNAMES.has(nickname)) {
    return { what: 'not one of our nicknames', ours: () => withZone(zone, nickname) };
  }
  const period = /^(?:@?every (?=\S)|(?=[\d.]+ ?[a-z]+$|(?:\d+[a-z]+)+$))(.+)/.exec(text)?.[1];
  if (period) {
    const what = text.startsWith('@') ? "an interval as Go's cron writes it" : 'an interval';
    return { what, ours: every(/^\d/.test(period) ? period : `1 ${period}`) };
  }
  if (/^\d{4}-\d\d-\d\d\b/.test(text.replace('t', ' '))) {
    return { what: 'a date', ours: () => ({ at: text.toUpperCase() }) };
  }
  if (!/^(rrule:|freq=|dtstart[:;=])/.test(text)) return undefined;
  return { what: 'an RRULE', ours: () => ({ rrule: text.toUpperCase() }) };
};
