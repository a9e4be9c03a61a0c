import { FORM_SCRIPT } from './form-script.js';
import { LIVE_SCRIPT } from './live-script.js';

/** Each part has a block of its own, so that their names cannot clash. */
export const SCRIPT = `{${FORM_SCRIPT}}{${LIVE_SCRIPT}}`;
