// Reads and writes a file that is the user's, and not Wilco's.
import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type Document, Unreadable } from './document.ts';
import { JsonDocument } from './json.ts';
import { TomlDocument } from './toml.ts';

const BOM = '\uFEFF';

export interface Opened {
  document: Document;
  bom: string;
}

export function openSettings(path: string): Opened {
  const bytes = fs.existsSync(path) ? fs.readFileSync(path) : Buffer.of();
  if (!isUtf8(bytes)) throw new Unreadable('it is not saved as UTF-8');
  const bom = bytes.toString().startsWith(BOM) ? BOM : '';
  const text = bytes.toString().slice(bom.length);
  return { document: path.endsWith('.toml') ? new TomlDocument(text) : new JsonDocument(text), bom };
}

const isLink = (path: string): boolean => fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;

/** Where links lead, even if nothing is there yet. */
function targetOf(path: string): string {
  if (fs.statSync(path, { throwIfNoEntry: false })) return fs.realpathSync(path);
  return isLink(path) ? targetOf(resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path))) : path;
}

/** A harness that is running reads the old file or the new one, never half of either. A file left bare goes. */
export function saveSettings(path: string, { document, bom }: Opened): void {
  if (/^\s*(\{\s*\}\s*)?$/.test(document.text) && !isLink(path)) {
    fs.rmSync(path, { force: true });
    return;
  }
  const target = targetOf(path);
  const old = fs.statSync(target, { throwIfNoEntry: false });
  const draft = `${target}.${process.pid}.tmp`;
  // Renaming would replace even a file that its owner made read-only.
  if (old) fs.accessSync(target, fs.constants.W_OK);
  fs.mkdirSync(dirname(target), { recursive: true });
  fs.writeFileSync(draft, bom + document.text, { mode: 0o600, flush: true });
  if (old) fs.chmodSync(draft, old.mode);
  if (old && process.getuid?.() === 0) fs.chownSync(draft, old.uid, old.gid);
  fs.renameSync(draft, target);
}
