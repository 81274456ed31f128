// A settings file, edited as ranges of text so that everything else stays exactly as the user typed it.

export type KeyPath = ReadonlyArray<string | number>;

export interface SettingsDocument {
  readonly text: string;
  get(path: KeyPath): unknown;
  /** Creates any missing parent tables. */
  set(path: KeyPath, value: unknown): void;
  remove(path: KeyPath): void;
}

/** The text is not valid settings. The message is written to follow the file's name. */
export class UnreadableSettingsError extends Error {}

export const splice = (text: string, start: number, end: number, inserted = ''): string =>
  text.slice(0, start) + inserted + text.slice(end);

export const detectLineEnding = (text: string): string => /\r?\n/.exec(text)?.[0] ?? '\n';

export const lineStart = (text: string, offset: number): number => text.slice(0, offset).lastIndexOf('\n') + 1;

/** The indentation of the line that holds `offset`. */
export const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(lineStart(text, offset), offset))?.[0] ?? '';

export const isTable = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const valueAt = (root: unknown, path: KeyPath): unknown =>
  path.reduce((value, step) => (value as Record<string | number, unknown> | undefined)?.[step], root);

/**
 * Throws if `path` passes through a value of the wrong type. A key needs a table, an index needs a list, and a missing
 * value is fine.
 */
export function checkPathTypes(root: unknown, path: KeyPath): void {
  for (const [depth, step] of path.entries()) {
    const value = valueAt(root, path.slice(0, depth));
    const [hasType, expected] = typeof step === 'number' ? [Array.isArray, 'a list'] : [isTable, 'an object'];
    if (value === undefined || hasType(value)) continue;
    throw new UnreadableSettingsError(
      `${depth === 0 ? 'its content' : `"${path.slice(0, depth).join('.')}"`} is not ${expected}`,
    );
  }
}
