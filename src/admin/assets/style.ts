import { COLOURS } from './styles/colours.js';
import { CONTENT } from './styles/content.js';
import { CONTROLS } from './styles/controls.js';
import { FORMS } from './styles/forms.js';
import { FRAME } from './styles/frame.js';
import { NARROW } from './styles/narrow.js';
import { TIMELINE } from './styles/timeline.js';

/** In this order, since later rules override earlier ones. */
export const STYLE = [COLOURS, FRAME, CONTENT, CONTROLS, FORMS, TIMELINE, NARROW].join('');
