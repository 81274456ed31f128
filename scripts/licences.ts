// A build plugin that writes licences.txt, because a bundle must include the licences of its libraries.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Rolldown } from 'tsdown';

const PACKAGE_FOLDER = /^.*\/node_modules\/(@[^/]+\/)?[^/]+/;

function readLicenceNotice(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), 'utf8').trim());
  return [`== ${name} ${version} (${license}) ==`, ...texts].join('\n\n');
}

export const licences: Rolldown.Plugin = {
  name: 'licences',
  generateBundle(_, bundle) {
    const modules = Object.values(bundle).flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []));
    const folders = [
      ...new Set(modules.flatMap((id) => (id.startsWith('/') && PACKAGE_FOLDER.exec(id)?.[0]) || [])),
    ].sort();
    this.emitFile({
      type: 'asset',
      fileName: 'licences.txt',
      source: `${folders.map(readLicenceNotice).join('\n\n')}\n`,
    });
  },
};
