// Files: Blossom's descriptor of one, and the `imeta` tag (NIP-92) by which a message holds it.
import { z } from 'zod';
import { Refusal } from './errors.ts';
import { hex64, type NostrEvent, type Tag } from './event.ts';
import { limits } from './limits.ts';

export const UPLOAD_PATH = '/upload';
export const MEDIA_PATH = '/media';
export const ANY_TYPE = 'application/octet-stream';

/** File systems take 255 bytes, and a character may have four. */
const NAME_LENGTH = { stem: 48, ending: 12 };

/** A name that is safe to show and to save under: one part of a path, not hidden, and with nothing invisible in it. */
export function fileName(given: string): string {
  const last = given.normalize().split(/[/\\]/).at(-1) ?? '';
  const plain = last.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, '').trim();
  const [, stem = '', ending = ''] = /^(.*?)(\.[^.]+)?$/.exec(plain.replace(/^[.-]+/, '_')) ?? [];
  const cut = (text: string, most: number): string => [...text].slice(0, most).join('');
  return cut(stem, NAME_LENGTH.stem) + cut(ending, NAME_LENGTH.ending) || 'file';
}

/** A media type without its parameters, or the most general one. */
export const mediaType = (given = ''): string =>
  /^[\w.+-]{1,60}\/[\w.+-]{1,100}(?=\s*(;|$))/.exec(given.trim())?.[0].toLowerCase() ?? ANY_TYPE;

export const storedFileSchema = z.object({
  url: z.string().describe('Fetching it takes the credentials of a reader.'),
  sha256: hex64,
  size: z.int().nonnegative(),
  type: z.string(),
  dim: z.string().optional().describe("An image's width and height, as 640x480."),
});
export type FileView = z.infer<typeof storedFileSchema>;

export const attachmentSchema = storedFileSchema.extend({ name: z.string() });
/** A file in a message. Its name, type and dimensions are its sender's word. */
export type Attachment = z.infer<typeof attachmentSchema>;

export const fileUrl = (relay: string, sha256: string): string => `${relay}${MEDIA_PATH}/${sha256}`;

export const fileTags = (files: Attachment[] = []): Tag[] =>
  files.map(({ url, type, sha256, size, dim, name }) => [
    'imeta',
    ...[`url ${url}`, `m ${type}`, `x ${sha256}`, `size ${size}`, ...(dim ? [`dim ${dim}`] : []), `filename ${name}`],
  ]);

/** An `imeta` with no hash describes a link to somewhere else, and is no attachment. */
export function readFiles({ tags }: Pick<NostrEvent, 'tags'>): Attachment[] {
  return tags.flatMap(([kind, ...fields]) => {
    const field = (key: string): string | undefined =>
      fields.find((it) => it.startsWith(`${key} `))?.slice(key.length + 1);
    const sha256 = kind === 'imeta' ? hex64.safeParse(field('x')).data : undefined;
    if (!sha256) return [];
    const [url = '', dim = ''] = [field('url'), field('dim')];
    const name = fileName(field('filename') ?? url);
    const file = { url, sha256, size: Number(field('size')), type: mediaType(field('m')), name };
    return [/^[1-9]\d{0,5}x[1-9]\d{0,5}$/.test(dim) ? { ...file, dim } : file];
  });
}

export function formatSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1024 * 1000 ? `${Math.round(bytes / 1024)} KB` : `${Math.ceil((bytes * 10) / 2 ** 20) / 10} MB`;
}

export function checkFileSize(name: string, bytes: number): void {
  if (bytes <= limits.fileBytes) return;
  const cause = `${name} has ${formatSize(bytes)}, and a file may have ${formatSize(limits.fileBytes)}`;
  throw new Refusal('invalid', cause, 'Compress it, or send a link to it.');
}

export function checkFileCount(count: number): void {
  if (count <= limits.filesPerMessage) return;
  throw new Refusal('invalid', `a message holds at most ${limits.filesPerMessage} files`, 'Send the rest in another.');
}
