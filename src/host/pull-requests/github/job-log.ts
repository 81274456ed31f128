// Picks what explains a failure out of the log of a GitHub Actions job, which can be far larger than memory.
import { toPlainText } from '../../core/plain-text.ts';
import { withoutInvisible } from './visible-text.ts';

const MAX_LINE_LENGTH = 2000;
/** Only the first line of an error is marked. */
const LINES_AFTER_ERROR = 10;
const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.]+Z ?/;
const CLEAN_UP = /^(Post job cleanup\.|Cleaning up orphan processes)$/;
const GAP = '[…]\n';

async function* linesOf(text: AsyncIterable<string>): AsyncGenerator<string[]> {
  const shorten = (line: string): string => line.slice(0, MAX_LINE_LENGTH);
  let unfinished = '';
  for await (const part of text) {
    const lines = (unfinished + part).split('\n').map(shorten);
    unfinished = lines.pop() ?? '';
    yield lines;
  }
  if (unfinished) yield [unfinished];
}

/** The end of `text`, from the start of a line if there is one. */
function endOf(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  if (maxLength <= GAP.length) return '';
  const end = text.slice(GAP.length - maxLength);
  return GAP + end.slice(end.trimEnd().indexOf('\n') + 1);
}

class Excerpt {
  readonly #maxLength: number;
  /** The first step to fail may have been allowed to, and the last may only have missed its files. So both are kept. */
  readonly #failedSteps: string[] = [];
  #recent = '';
  #upToError = '';
  #linesToKeep = 0;
  #beforeCleanUp: string | undefined;

  constructor(maxLength: number) {
    this.#maxLength = maxLength;
  }

  add(line: string): void {
    if (line === '##[endgroup]') return;
    const isCleanUp = CLEAN_UP.test(line);
    if (isCleanUp || line.startsWith('##[group]Run ')) this.#endStep();
    if (isCleanUp) this.#beforeCleanUp ??= this.#recent;
    if (this.#beforeCleanUp !== undefined && this.#failedSteps.length > 0) return;

    this.#recent += `${line.replace(/^##\[group\]/, '')}\n`;
    if (this.#recent.length > 4 * this.#maxLength) this.#recent = this.#recent.slice(-2 * this.#maxLength);
    if (line.startsWith('##[error]')) this.#linesToKeep = 1 + LINES_AFTER_ERROR;
    if (this.#linesToKeep === 0) return;
    this.#linesToKeep--;
    this.#upToError = this.#recent;
  }

  finish(): string {
    this.#endStep();
    const [first = this.#beforeCleanUp ?? this.#recent, last = ''] = this.#failedSteps;
    const end = endOf(last, Math.max(Math.floor(this.#maxLength / 2), this.#maxLength - first.length));
    return (endOf(first, this.#maxLength - end.length) + end).trimEnd();
  }

  #endStep(): void {
    if (!this.#upToError) return;
    this.#failedSteps.splice(1, 1, this.#upToError);
    this.#recent = '';
    this.#upToError = '';
    this.#linesToKeep = 0;
  }
}

export async function excerptOfLog(text: AsyncIterable<string>, maxLength: number): Promise<string> {
  const excerpt = new Excerpt(maxLength);
  for await (const lines of linesOf(text))
    for (const line of lines) excerpt.add(withoutInvisible(toPlainText(line)).replace(TIMESTAMP, ''));
  return excerpt.finish();
}
