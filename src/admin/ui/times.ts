import { relativeTime, shortTime, type Viewpoint } from '../../format.js';
import { type Content, html } from './html.js';

export const timeTag = (at: Date, viewpoint: Viewpoint) =>
  html`<time datetime="${at.toISOString()}">${shortTime(at, viewpoint)}</time>`;

/** How far away a time is, with the time itself below that. */
export const timeCell = (at: Date, viewpoint: Viewpoint) =>
  html`${relativeTime(at, viewpoint.now)}<small>${timeTag(at, viewpoint)}</small>`;

/** A time in the zone of a job's schedule. Null if that is the site's, or shows the same. */
export function zonedTime(at: Date, zone: string, site: Viewpoint): Content {
  try {
    const there = shortTime(at, { now: site.now, timezone: zone });
    return there === shortTime(at, site) ? null : html`<small>${there} in ${zone}</small>`;
  } catch {
    // A job from another host may have a zone that this one does not know.
    return null;
  }
}
