// Reads the content of ACP updates. Runtimes are looser than the protocol, so a bad field is skipped, not its update.
import { z } from 'zod';
import type { PlanItem } from '../../../protocol/steps.ts';
import type { StepUpdate } from '../runtime.ts';

/** Undefined if the value is missing or has another type. */
export const lenient = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> =>
  schema.optional().catch(undefined);

export const text = lenient(z.string());

const blockSchema = z.object({
  type: z.string(),
  text,
  mimeType: text,
  uri: text,
  resource: lenient(z.object({ text, uri: text })),
});

/** A block's text, or a few words that say what it is. */
export function describeBlock(value: unknown): string {
  if (typeof value === 'string') return value;
  const block = blockSchema.safeParse(value).data;
  if (!block) return '[unreadable content]';
  const name = block.resource?.uri ?? block.uri ?? block.mimeType;
  return block.text ?? block.resource?.text ?? `[${block.type.replace('_', ' ')}${name ? `: ${name}` : ''}]`;
}

const diffSchema = z.object({
  type: z.literal('diff'),
  path: z.string(),
  oldText: z.string().nullable().catch(null),
  newText: z.string().catch(''),
});
const terminalSchema = z.object({ type: z.literal('terminal') });
const wrappedSchema = z.object({ type: z.literal('content'), content: z.unknown() });

/** Claude wraps output in a code fence, for clients that show it as Markdown. */
function withoutFence(output: string): string {
  const [opening, fence] = /^(`{3,})\w*\n/.exec(output) ?? [];
  const trimmed = output.trimEnd();
  return opening && trimmed.endsWith(`\n${fence}`) ? trimmed.slice(opening.length, trimmed.lastIndexOf('\n')) : output;
}

export function readToolContent(items: unknown[]): Pick<StepUpdate, 'output' | 'edits'> {
  const edits: NonNullable<StepUpdate['edits']> = [];
  const texts: string[] = [];
  for (const item of items) {
    const edit = diffSchema.safeParse(item).data;
    if (edit) edits.push(edit);
    else if (!terminalSchema.safeParse(item).success)
      texts.push(withoutFence(describeBlock(wrappedSchema.safeParse(item).data?.content ?? item)));
  }
  return { output: texts.length > 0 ? texts.join('\n') : undefined, edits: edits.length > 0 ? edits : undefined };
}

const blocksSchema = z.array(z.looseObject({ type: z.string() }));

const rawOutputSchema = z.union([
  z.string(),
  blocksSchema.transform((blocks) => blocks.map(describeBlock).join('\n')),
  z.object({ content: blocksSchema }).transform(({ content }): string => content.map(describeBlock).join('\n')),
  z
    .object({ result: z.object({ content: blocksSchema }) })
    .transform(({ result }) => result.content.map(describeBlock).join('\n')),
  z.object({ formatted_output: z.string() }).transform((raw) => raw.formatted_output),
  z.object({ output: z.string() }).transform((raw) => raw.output),
  z
    .object({ stdout: z.string(), stderr: text })
    .transform((raw) => [raw.stdout, raw.stderr].filter(Boolean).join('\n')),
  z.object({ error: z.string() }).transform((raw) => raw.error),
]);

export const readRawOutput = (raw: unknown): string =>
  rawOutputSchema.safeParse(raw).data ?? JSON.stringify(raw, null, 2);

const planEntrySchema = z.object({ content: text, description: text, step: text, status: text });

export const readPlanEntries = (entries: unknown[]): PlanItem[] =>
  entries.map((value) => {
    const { content, description, step, status } = planEntrySchema.safeParse(value).data ?? {};
    const name = content ?? description ?? step ?? describeBlock(value);
    if (status === 'cancelled') return { text: `${name} (cancelled)`, status: 'completed' };
    return { text: name, status: status === 'completed' || status === 'in_progress' ? status : 'pending' };
  });

/** The items of a Markdown checklist. */
export const readChecklist = (markdown: string): PlanItem[] =>
  [...markdown.matchAll(/^[ \t]*(?:[-*+]|\d+\.) \[(.)\] (.+)$/gm)].map(([, mark, name = '']) => ({
    text: name,
    status: mark === 'x' || mark === 'X' ? 'completed' : 'pending',
  }));
