// With execmultiple=1 this runs once for each missed minute, so it goes by its slot, not the clock.
export default function minuteReport({ scheduledAt, context, log }) {
  const end = scheduledAt.getTime();
  const entries = context.entries.filter(({ at }) => at > end - 60_000 && at <= end);
  log(`New entries in the minute up to ${scheduledAt.toISOString()}: ${entries.length}`);
}
