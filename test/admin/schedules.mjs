/** Every kind of schedule, with each key that the editor has to carry. */
export const SCHEDULES = [
  '*/15 8-17 * * mon-fri',
  { at: '2026-02-14T18:30' },
  { at: '2026-02-14' },
  { at: '2026-10-25T01:30:07.250Z' },
  { every: '25m', windows: ['01:00-03:00', '22:00-00:30'], weekdays: ['mon', 'sun'] },
  { every: '90s', start: '2026-01-01T00:00:30', end: '2027-01-01', count: 9000000 },
  { repeat: 'daily' },
  { repeat: 'daily', time: '08:00:15', weekdays: ['tue'] },
  { repeat: 'weekly', interval: 2, time: '01:00', start: '2026-01-06' },
  { repeat: 'monthly', day: -1, time: '18:00' },
  { repeat: 'monthly', nth: 1, weekdays: ['mon', 'tue', 'wed', 'thu', 'fri'], time: '08:00' },
  { repeat: 'yearly', month: 5, nth: -1, weekdays: ['sat', 'sun'], time: '08:00' },
  { repeat: 'yearly', month: 2, day: 29 },
  { rrule: 'FREQ=MONTHLY;BYDAY=3WE;BYHOUR=8', count: 4 },
  { rrule: 'DTSTART;TZID=Asia/Tokyo:20260105T090000\nRRULE:FREQ=DAILY' },
];
