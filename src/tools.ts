// The `visitcron/tools` entry: what needs no cron. The CLI and the admin page are built on it.

/** @internal */
export { importFile } from './actions/import-file.js';
/** @internal */
export { originOf, STARS } from './actions/url-secrets.js';
export { type CheckedJob, checkDefinitions } from './api/check-definitions.js';
/** @internal */
export { type BundleContent, collectBundle } from './api/collect-bundle.js';
export {
  nextSlots,
  type Preview,
  parseMoment,
  previewSchedule,
  type SchedulePreview,
} from './api/preview.js';
/** @internal */
export { PACKAGE_SOURCE } from './definitions/bundle.js';
/** @internal */
export { expandDataFolder } from './definitions/data-folder.js';
/** @internal */
export type { Field } from './definitions/field-row.js';
/** @internal */
export { FIELDS, PRIORITY_LABELS } from './definitions/field-table.js';
/** @internal */
export { parseJsonText } from './definitions/json-text.js';
/** @internal */
export { OUTPUT_FOLDERS, SOURCE_FOLDERS } from './definitions/module-versions.js';
/** @internal */
export { isInside } from './definitions/paths.js';
/** @internal */
export { projectOf, upward } from './definitions/project.js';
/** @internal */
export { findTsconfig } from './definitions/tsconfig.js';
/** @internal */
export { resolvePath } from './model/home.js';
export { formatProblem } from './model/problem.js';
export { FAILURES } from './model/run.js';
export { type MigrationReport, migrate } from './queue/migrate.js';
export { describeSchedule } from './schedule/describe.js';
export { formatDuration, parseDuration } from './schedule/duration.js';
export { hostZone, hostZoneWarning } from './schedule/host-zone.js';
/** @internal */
export { ownZone } from './schedule/own-zone.js';
export { parseScheduleText } from './schedule/spec.js';
export { checkZone } from './schedule/zone.js';
export { defaultStateDir, hasStore } from './store/file/location.js';
/** @internal */
export { storedZone } from './store/file/peek.js';
export { resolveStateDir as stateDirOf } from './store/file/state-dir.js';
export { fileStore } from './store/file/store.js';
export { memoryStore } from './store/memory.js';
