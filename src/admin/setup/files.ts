// Reads and writes a settings file that belongs to the user, not to Wilco.
import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type SettingsDocument, UnreadableSettingsError } from './document.ts';
import { JsonDocument } from './json.ts';
import { TomlDocument } from './toml.ts';

const BOM = '\uFEFF';

export interface OpenedSettings {
  document: SettingsDocument;
  bom: string;
}

export function openSettings(path: string): OpenedSettings {
  const bytes = fs.existsSync(path) ? fs.readFileSync(path) : Buffer.of();
  if (!isUtf8(bytes)) throw new UnreadableSettingsError('it is not saved as UTF-8');
  const bom = bytes.toString().startsWith(BOM) ? BOM : '';
  const text = bytes.toString().slice(bom.length);
  return { document: path.endsWith('.toml') ? new TomlDocument(text) : new JsonDocument(text), bom };
}

const isSymlink = (path: string): boolean => fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;

/** Follows symlinks, even if the target does not exist yet. */
function resolveSymlinks(path: string): string {
  if (fs.statSync(path, { throwIfNoEntry: false })) return fs.realpathSync(path);
  return isSymlink(path) ? resolveSymlinks(resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path))) : path;
}

/** Writes atomically, so that a running harness never reads a partial file. A file left empty is deleted. */
export function saveSettings(path: string, { document, bom }: OpenedSettings): void {
  if (/^\s*(\{\s*\}\s*)?$/.test(document.text) && !isSymlink(path)) {
    fs.rmSync(path, { force: true });
    return;
  }
  const target = resolveSymlinks(path);
  const old = fs.statSync(target, { throwIfNoEntry: false });
  const tempFile = `${target}.${process.pid}.tmp`;
  // Renaming would replace even a file that its owner made read-only.
  if (old) fs.accessSync(target, fs.constants.W_OK);
  fs.mkdirSync(dirname(target), { recursive: true });
  fs.writeFileSync(tempFile, bom + document.text, { mode: 0o600, flush: true });
  if (old) fs.chmodSync(tempFile, old.mode);
  if (old && process.getuid?.() === 0) fs.chownSync(tempFile, old.uid, old.gid);
  fs.renameSync(tempFile, target);
}
