// Turns the content blocks of a runtime's messages into text, and into files to attach to the answer.
import { getExtension } from 'hono/utils/mime';
import { z } from 'zod';
import { fileName, formatSize, mediaType } from '../../../protocol/files.ts';
import { limits } from '../../../protocol/limits.ts';
import type { AnswerFile } from '../../answers/outbox.ts';

/** The files are held in memory until they are posted. */
const MAX_TOTAL_BYTES = 2 * limits.fileBytes;
const MAX_NOTES = 20;

const hint = z.string().optional().catch(undefined);
const source = { uri: hint, mimeType: hint };
const blockSchema = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.enum(['image', 'audio']), data: z.string().min(1), ...source }),
  z.object({ type: z.literal('resource'), resource: z.object({ text: z.string(), ...source }) }),
  z.object({ type: z.literal('resource'), resource: z.object({ blob: z.string().min(1), ...source }) }),
  z.object({ type: z.string(), uri: z.string(), name: hint, title: hint }),
]);

const paragraph = (text: string): string => `\n\n${text}\n\n`;

function formatResource(text: string, uri: string | undefined): string {
  const longest = [...text.matchAll(/`+/g)].reduce((length, [row]) => Math.max(length, row.length), 2);
  const fence = '`'.repeat(longest + 1);
  return paragraph(`${uri ? `${uri}\n` : ''}${fence}\n${text.replace(/\n$/, '')}\n${fence}`);
}

/** Only a web address can be followed from a chat, so any other is spelled out. */
function formatLink(uri: string, label: string | undefined): string {
  if (!label || label === uri) return uri;
  return /^https?:[^\s()]+$/.test(uri) ? `[${label.replace(/[[\]\\]/g, '\\$&')}](${uri})` : `${label} (${uri})`;
}

export class AnswerFiles {
  readonly files: AnswerFile[] = [];
  readonly #leftOut: string[] = [];
  #leftOutCount = 0;
  #bytes = 0;

  /** A line for each thing that the answer should have had, and does not. */
  get notes(): string[] {
    const more = this.#leftOutCount - this.#leftOut.length;
    return [...this.#leftOut, ...(more > 0 ? [`${more} more`] : [])].map((what) => `[Left out: ${what}.]`);
  }

  /** Returns the block as text, which is empty if it became a file or was left out. */
  read(given: { type: string }): string {
    const block = blockSchema.safeParse(given).data;
    if (!block) this.#leaveOut(`content of the type ${fileName(given.type)}, which Wilco cannot read`);
    else if ('text' in block) return block.text;
    else if ('data' in block) this.#attach(block.type, block.data, block);
    else if (!('resource' in block)) return formatLink(block.uri, block.title ?? block.name);
    else if ('text' in block.resource) return formatResource(block.resource.text, block.resource.uri);
    else this.#attach('file', block.resource.blob, block.resource);
    return '';
  }

  #attach(stem: string, data: string, { uri, mimeType }: { uri?: string; mimeType?: string }): void {
    const type = mediaType(mimeType);
    const numbered = `${stem}-${this.files.length + this.#leftOutCount + 1}.${getExtension(type) ?? type.split('/')[1]}`;
    const name = fileName(uri && !uri.startsWith('data:') ? uri.replace(/[?#].*/s, '') : numbered);
    const bytes = Buffer.byteLength(data, 'base64');
    const problem = this.#findProblem(data, bytes);
    if (problem) {
      this.#leaveOut(`${name}, since ${problem}`);
      return;
    }
    this.files.push({ name, type, data });
    this.#bytes += bytes;
  }

  #findProblem(data: string, bytes: number): string | undefined {
    const fileLimit = formatSize(limits.fileBytes);
    if (/[^\w+/=\s-]/.test(data)) return `it is damaged, or far over the limit of ${fileLimit}`;
    if (bytes > limits.fileBytes) return `it is ${formatSize(bytes)}, and the limit for a file is ${fileLimit}`;
    if (this.files.length >= limits.filesPerMessage) return `a message can have ${limits.filesPerMessage} files`;
    if (this.#bytes + bytes > MAX_TOTAL_BYTES) return `an answer can have ${formatSize(MAX_TOTAL_BYTES)} of files`;
    return undefined;
  }

  #leaveOut(what: string): void {
    if (++this.#leftOutCount <= MAX_NOTES) this.#leftOut.push(what);
  }
}
