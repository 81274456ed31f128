// Files: the Blossom descriptor of a stored file, and the `imeta` tag (NIP-92) that attaches it to a message.
import { z } from 'zod';
import { Refusal } from './errors.ts';
import { byteLength, hex64, type NostrEvent, type Tag } from './event.ts';
import { limits } from './limits.ts';

export const UPLOAD_PATH = '/upload';
export const MEDIA_PATH = '/media';
export const ANY_TYPE = 'application/octet-stream';

/** File systems allow 255 bytes in a name. This leaves room for what `nameOnDisk` and a numbered copy add. */
const MAX_NAME_BYTES = 240;

function cutToBytes(text: string, maxBytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxBytes));
  return text.slice(0, read);
}

/** A name that is safe to show: a single path segment, with no invisible characters. To save, use `nameOnDisk`. */
export function fileName(given: string): string {
  const last = given.normalize().split(/[/\\]/).at(-1) ?? '';
  const plain = last.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, '').trim();
  const ending = /\.[^.]{1,16}$/u.exec(plain)?.[0] ?? '';
  const stem = plain.slice(0, plain.length - ending.length);
  const name = cutToBytes(stem, MAX_NAME_BYTES - byteLength(ending)) + ending;
  return /^\.*$/.test(name) ? 'file' : name;
}

/** Shells, editors and tools load hidden files by themselves. No list of those is complete, but none loads a sample. */
const HIDDEN_SAMPLE = /^\..+\.(example|sample|template)$/i;
/** In `command *`, a name with a leading dash becomes an option. A plain document's name makes no harmful one. */
const DASHED_DOCUMENT = /^-[\p{L}\p{N}][\p{L}\p{N}_-]*\.(md|txt|log|csv|pdf|png|jpe?g|gif|webp)$/iu;

/** The name to save a file under. Its sender chose the name, so a leading dot or dash stays only where it is harmless. */
export function nameOnDisk(given: string): string {
  const name = fileName(given);
  return HIDDEN_SAMPLE.test(name) || DASHED_DOCUMENT.test(name) ? name : name.replace(/^[.-]+/, '_');
}

/** A media type without its parameters, or `application/octet-stream` if it is not valid. */
export const mediaType = (given = ''): string =>
  /^[\w.+-]{1,60}\/[\w.+-]{1,100}(?=\s*(;|$))/.exec(given.trim())?.[0].toLowerCase() ?? ANY_TYPE;

export const storedFileSchema = z.object({
  url: z.string().describe('To fetch it, authenticate as a member who may read the file.'),
  sha256: hex64,
  size: z.int().nonnegative(),
  type: z.string(),
  dim: z.string().optional().describe("An image's width and height, as 640x480."),
});
export type FileView = z.infer<typeof storedFileSchema>;

export const attachmentSchema = storedFileSchema.extend({ name: z.string() });
/** A file attached to a message. Its name, type and dimensions come from the sender, and are not verified. */
export type Attachment = z.infer<typeof attachmentSchema>;

export const fileUrl = (relay: string, sha256: string): string => `${relay}${MEDIA_PATH}/${sha256}`;

export const fileTags = (files: Attachment[] = []): Tag[] =>
  files.map(({ url, type, sha256, size, dim, name }) => [
    'imeta',
    ...[`url ${url}`, `m ${type}`, `x ${sha256}`, `size ${size}`, ...(dim ? [`dim ${dim}`] : []), `filename ${name}`],
  ]);

/** An `imeta` tag with no hash describes an external link, so it is not an attachment. */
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
  const cause = `${name} is ${formatSize(bytes)}, and the limit for a file is ${formatSize(limits.fileBytes)}`;
  throw new Refusal('invalid', cause, 'Compress it, or send a link to it.');
}

export function checkFileCount(count: number): void {
  if (count <= limits.filesPerMessage) return;
  throw new Refusal(
    'invalid',
    `a message can have at most ${limits.filesPerMessage} files`,
    'Send the rest in another message.',
  );
}
