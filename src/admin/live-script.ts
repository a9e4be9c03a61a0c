/** The part of the page's script that keeps what it shows current. */
export const LIVE_SCRIPT = '';
