/**
 * What `visitcron bundle` writes, so that a build can carry a site's definition files and the
 * modules of their jobs. Paths start at the site's root, and have forward slashes.
 */
export interface Bundle {
  /** The name of the site's package. */
  site: string | null;
  /** By the path that `definitions` gives, `.` for the default, or `package:` and a name. */
  sources: Readonly<Record<string, readonly BundledFile[]>>;
  modules: Readonly<Record<string, () => Promise<unknown>>>;
}

export interface BundledFile {
  path: string;
  /** The name and the folder of the package that declares the file. Null for the site. */
  package: string | null;
  folder: string;
  /** One character for each byte, so that the file is decoded as it would be from disk. */
  bytes: string;
}
