// What a crontab holds besides time fields. No message shows a command or a setting's value.
import { NICKNAMES } from '../cron-expression.js';
import { withZone } from '../cron-text.js';
import { FIELD_LIKE, type Recogniser } from './recogniser.js';

export const reboot: Recogniser = (_, [first]) => {
  if (first !== '@reboot') return undefined;
  return {
    what: "crontab's word for a start of the machine, and a site's process may start many times a day",
    otherwise:
      'To run a job once when it is new, set runOnInstall. To work at each start, call enqueue() as the site starts.',
    shown: first,
  };
};

export const crontabSetting: Recogniser = (text) => {
  if (text.startsWith('#')) return { what: 'a comment of a crontab', shown: '# …' };
  const name = /^(?!freq=|dtstart=|oncalendar=)([a-z_]\w*) ?=/.exec(text)?.[1]?.toUpperCase();
  if (name === undefined) return undefined;
  return {
    what: 'a setting of a crontab',
    otherwise:
      "Give only the time fields. A command's variables go in env, and alerts takes the place of MAILTO.",
    shown: `${name}=…`,
  };
};

export const crontabLine: Recogniser = (_, words, zone) => {
  const [first = '', sixth = ''] = [words[0], words[5]];
  const isNickname = NICKNAMES.has(first);
  if (!isNickname && !FIELD_LIKE.test(first)) return undefined;
  const count = isNickname ? 1 : FIELD_LIKE.test(sixth) ? 6 : 5;
  if (words.slice(count).every((word) => FIELD_LIKE.test(word))) return undefined;
  // A lone word in the sixth place may as well be a misspelt weekday.
  const isWeekday = /^(.{1,3}$|[\d*]|sun|mon|tue|wed|thu|fri|sat|.*day$)/.test(sixth);
  if (!isNickname && words.length === 6 && isWeekday && !/[._]/.test(sixth)) return undefined;
  const fields = words.slice(0, count);
  const end = isNickname ? -1 : fields.findIndex((word) => !FIELD_LIKE.test(word));
  return {
    what: 'a line of a crontab, with its command',
    ours: () => withZone(zone, fields.join(' ')),
    advice: 'Give the rest as command, with no user name before it, and with % for each \\%.',
    shown: `${fields.slice(0, end < 0 ? count : end).join(' ')} …`,
  };
};
