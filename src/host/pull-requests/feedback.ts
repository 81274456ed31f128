// The rules for what a pull request's checks and comments mean, and which of them go to the agent.
import { digest } from '../../protocol/event.ts';
import { type Feedback, type PullRequest, pullRequestLimits, webUrlSchema } from '../../protocol/pull-requests.ts';
import type { ForgeCheck, ForgeComment } from './forge.ts';

const { nameLength, feedbackLength, feedbackPerTurn, turnLength, failedChecks } = pullRequestLimits;

/** Room for the line before a log. */
export const LOG_LENGTH = feedbackLength - 2 * nameLength;

export function summarizeChecks(checks: ForgeCheck[]): PullRequest['checks'] {
  if (checks.length === 0) return null;
  const has = (wanted: ForgeCheck['status']): boolean => checks.some(({ status }) => status === wanted);
  const failed = checks
    .filter(({ status }) => status === 'failed' || status === 'stopped')
    .map(({ name, url }) => ({ name: name.slice(0, nameLength), url: webUrlSchema.safeParse(url).data ?? null }));
  const status = has('failed') ? 'failed' : has('running') ? 'running' : has('stopped') ? 'failed' : 'passed';
  return { status, total: checks.length, failed: failed.slice(0, failedChecks) };
}

/** A failure waits a little for the checks that still run, so that one turn gets them all. */
export function findDueFailures(checks: ForgeCheck[], waitMs: number): ForgeCheck[] {
  const failures = checks.filter(({ status }) => status === 'failed');
  const isDue =
    checks.every(({ status }) => status !== 'running') || failures.some(({ ageMs }) => (ageMs ?? waitMs) >= waitMs);
  return isDue ? failures : [];
}

/** A check that is run again on the same commit has the same key. */
export const checkKey = (head: string, { name }: ForgeCheck): string => `check:${digest(`${head}:${name}`)}`;

export function checkFeedback(head: string, check: ForgeCheck, log: string): Feedback {
  const from = check.name.slice(0, nameLength);
  const text = `The check "${from}" failed.\n${log.slice(-LOG_LENGTH) || 'It reported nothing more.'}`;
  return { key: checkKey(head, check), type: 'check', from, text };
}

export function commentFeedback({ id, author, place, hunk, text }: ForgeComment): Feedback {
  const heading = place === null ? `${author} wrote:` : `${author} wrote, about ${place}:`;
  const all = [heading, text, ...(hunk ? [`\nThe lines:\n${hunk}`] : [])].join('\n');
  const cut = all.length > feedbackLength ? `${all.slice(0, feedbackLength - 1)}…` : all;
  return { key: `comment:${id}`, type: 'comment', from: author.slice(0, nameLength), text: cut };
}

export const conflictFeedback = (head: string, files: string[]): Feedback => ({
  ...{ key: `conflict:${head}`, type: 'conflict', from: '' },
  text: files.join('\n').slice(0, feedbackLength),
});

/** `commit` is the one to merge. The remote's own would not do as a key, since a branch can be forced back to it. */
export const commitsFeedback = (commit: string): Feedback => ({
  key: `commits:${commit}`,
  type: 'commits',
  from: '',
  text: '',
});

/** As much as one turn takes. The rest is found again at a later poll. */
export function takeOneTurn(feedback: Feedback[]): Feedback[] {
  let length = 0;
  return feedback.slice(0, feedbackPerTurn).filter(({ text }) => {
    length += text.length;
    return length <= turnLength;
  });
}
