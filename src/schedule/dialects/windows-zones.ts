/** The zones of Windows that most people live in, less "Standard Time", with their IANA names. */
export const WINDOWS_ZONES: Record<string, string> = {
  hawaiian: 'Pacific/Honolulu',
  alaskan: 'America/Anchorage',
  pacific: 'America/Los_Angeles',
  'us mountain': 'America/Phoenix',
  mountain: 'America/Denver',
  central: 'America/Chicago',
  'central america': 'America/Guatemala',
  'central (mexico)': 'America/Mexico_City',
  'canada central': 'America/Regina',
  eastern: 'America/New_York',
  'sa pacific': 'America/Bogota',
  atlantic: 'America/Halifax',
  'pacific sa': 'America/Santiago',
  newfoundland: 'America/St_Johns',
  'e. south america': 'America/Sao_Paulo',
  argentina: 'America/Buenos_Aires',
  gmt: 'Europe/London',
  greenwich: 'Atlantic/Reykjavik',
  'w. europe': 'Europe/Berlin',
  'central europe': 'Europe/Budapest',
  'central european': 'Europe/Warsaw',
  romance: 'Europe/Paris',
  'w. central africa': 'Africa/Lagos',
  gtb: 'Europe/Bucharest',
  fle: 'Europe/Kiev',
  'e. europe': 'Europe/Chisinau',
  egypt: 'Africa/Cairo',
  'south africa': 'Africa/Johannesburg',
  israel: 'Asia/Jerusalem',
  turkey: 'Europe/Istanbul',
  russian: 'Europe/Moscow',
  arab: 'Asia/Riyadh',
  'e. africa': 'Africa/Nairobi',
  iran: 'Asia/Tehran',
  arabian: 'Asia/Dubai',
  pakistan: 'Asia/Karachi',
  india: 'Asia/Kolkata',
  bangladesh: 'Asia/Dhaka',
  'se asia': 'Asia/Bangkok',
  china: 'Asia/Shanghai',
  singapore: 'Asia/Singapore',
  taipei: 'Asia/Taipei',
  'w. australia': 'Australia/Perth',
  tokyo: 'Asia/Tokyo',
  korea: 'Asia/Seoul',
  'cen. australia': 'Australia/Adelaide',
  'aus central': 'Australia/Darwin',
  'e. australia': 'Australia/Brisbane',
  'aus eastern': 'Australia/Sydney',
  'new zealand': 'Pacific/Auckland',
};

/** What to write in place of a name that is no zone of IANA's. */
export function zoneAdvice(name: string): string {
  const usual = 'use an IANA name such as "Europe/Berlin".';
  const key = name.toLowerCase().replace(/ (standard|daylight) time/, '');
  if (key.length === name.length) return usual;
  const advice = Object.hasOwn(WINDOWS_ZONES, key)
    ? `use its IANA name, "${WINDOWS_ZONES[key]}".`
    : usual;
  return `that is how Windows names a zone, so ${advice}`;
}
