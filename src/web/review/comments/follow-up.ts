// Writes a review as one message to an agent.
import { shortCommit } from '../../../protocol/commits.ts';
import { escapePath } from '../diff/characters.ts';
import { type Comment, describeLines } from './comment.ts';

/** A row of backticks that is longer than any in the text. */
const delimiterFor = (text: string, atLeast: number): string =>
  '`'.repeat((text.match(/`+/g) ?? []).reduce((length, row) => Math.max(length, row.length + 1), atLeast));

function codeSpan(text: string): string {
  const [delimiter, space] = [delimiterFor(text, 1), /^[` ]|[` ]$/.test(text) ? ' ' : ''];
  return `${delimiter}${space}${text}${space}${delimiter}`;
}

/** The fence is inside a block quote, so the code mentions nobody even after a comment that leaves a fence open. */
function quoteCode(lines: string[]): string {
  const fence = delimiterFor(lines.join('\n'), 3);
  return [fence, ...lines, fence].map((line) => `> ${line}`).join('\n');
}

function describeSide({ side, scope, revision: { number, commit } }: Comment): string {
  const revision = `revision ${number}, ${shortCommit(commit)}`;
  if (side === 'new') return `new side of ${revision}`;
  return `old side of ${revision}, numbered as before ${scope === 'turn' ? 'its turn' : 'the task'}`;
}

/** In the order of the diff. */
export const sortComments = (comments: Comment[]): Comment[] =>
  comments.toSorted((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1));

export const writtenComments = (comments: Comment[]): Comment[] => comments.filter(({ text }) => text.trim());

export function composeFollowUp(agent: string, summary: string, comments: Comment[]): string {
  const written = sortComments(writtenComments(comments));
  const subject = written.length === 1 ? 'this review comment' : `these ${written.length} review comments`;
  const paragraphs = [
    `@${agent} Please address ${written.length > 0 ? subject : 'this review'}.`,
    summary.trim(),
    ...written.flatMap((comment) => [
      `In ${codeSpan(escapePath(comment.path))}, ${describeLines(comment)} (${describeSide(comment)}):`,
      quoteCode(comment.quote),
      comment.text.trim(),
    ]),
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}
