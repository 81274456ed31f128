// Reads the owner's files for a sandbox. It follows the owner's links, and takes nothing that an agent could have written.
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseDotenv } from 'dotenv';
import type { Home } from '../../home/home.ts';
import { readUntrustedFile } from '../core/untrusted-file.ts';
import { MAX_SETTINGS_MIB, parseSettings, readSettingsText, type Table } from '../runtimes/settings-files.ts';
import { ownerHomes } from './hidden.ts';
import { isWithin, type PathResolver } from './paths.ts';

const MAX_COPIED_FILES = 5000;
const MAX_COPIED_MIB = 64;
/** A skill may be a whole project. */
const SKIPPED_NAMES = ['.git', 'node_modules', '.venv', '__pycache__'];
/** A skill may keep its keys beside it, and a stranger's skill may link to the owner's. */
const SECRETS = [
  /\/\.env(rc|\.(?!example$|sample$|template$)[^/]+)?$/,
  /\/\.(ssh|gnupg|aws|azure|kube|docker|config\/(gh|gcloud))(\/|$)/,
  /\/(\.netrc|\.npmrc|\.pypirc|\.git-credentials|\.claude\.json|\.?credentials\.json|auth\.json|oauth_creds\.json)$/,
];

interface FoundFile {
  /** Below the path that was listed. */
  relative: string;
  real: string;
  size: number;
}

export class OwnerFiles {
  /** What was left out, and why. */
  readonly warnings = new Set<string>();
  readonly #resolver: PathResolver;
  readonly #wilcoHome: string;
  #left = { files: MAX_COPIED_FILES, bytes: MAX_COPIED_MIB * 2 ** 20 };

  constructor(home: Home, resolver: PathResolver) {
    this.#resolver = resolver;
    this.#wilcoHome = existsSync(home.dir) ? realpathSync(home.dir) : home.dir;
  }

  text(path: string): string | undefined {
    const real = this.#resolve(path);
    return real && readSettingsText(real);
  }

  /** Empty if there is no such file. */
  settings(path: string): Table {
    return parseSettings(path, this.text(path));
  }

  dotenv(path: string): NodeJS.ProcessEnv {
    return parseDotenv(this.text(path) ?? '');
  }

  /** For a file that an agent may have written, and whose contents can only restrict it. */
  untrustedText(path: string): string | undefined {
    const real = this.#resolver.resolve(path);
    return real && readUntrustedFile(real, MAX_SETTINGS_MIB * 2 ** 20)?.replace(/^\uFEFF/, '');
  }

  /** The file at a path, or the files below it. None, if with those listed before they would be over the limit. */
  list(path: string): FoundFile[] {
    const [found, left] = [[] as FoundFile[], { ...this.#left }];
    for (const file of this.#walk(path, '', [])) {
      found.push(file);
      left.files--;
      left.bytes -= file.size;
      if (left.files >= 0 && left.bytes >= 0) continue;
      const limit = `${MAX_COPIED_FILES} files or ${MAX_COPIED_MIB} MiB`;
      this.#leaveOut(path, `with it your settings are over ${limit}. Move what is large out of it`);
      return [];
    }
    this.#left = left;
    return found;
  }

  *#walk(path: string, relative: string, parents: string[]): Generator<FoundFile> {
    const real = this.#resolve(path);
    // A link to a folder above would never end, and would bring the runtime's history.
    if (real === undefined || parents.some((parent) => isWithin(real, parent))) return;
    if (SECRETS.some((it) => it.test(real)))
      return this.#leaveOut(path, 'it may hold secrets. Pass those that the agent needs with --env');
    const stats = statSync(real);
    if (stats.isFile()) yield { relative, real, size: stats.size };
    const names = stats.isDirectory() ? readdirSync(real).filter((name) => !SKIPPED_NAMES.includes(name)) : [];
    for (const name of names) yield* this.#walk(join(real, name), join(relative, name), [...parents, real]);
  }

  #resolve(path: string): string | undefined {
    if (!existsSync(path)) return undefined;
    const real = this.#resolver.resolveOwners(path);
    if (real === undefined) return this.#leaveOut(path, "an agent can change it. Keep it outside agents' directories");
    const isTooMuch = isWithin(this.#wilcoHome, real) || ownerHomes().some((home) => isWithin(real, home));
    return isTooMuch ? this.#leaveOut(path, "it leads to your whole home, or into Wilco's") : real;
  }

  #leaveOut(path: string, reason: string): undefined {
    this.warnings.add(`${path} is not copied into the sandbox, because ${reason}.`);
  }
}
