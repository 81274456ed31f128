// What git and a remote print during a fetch or a push.
import { stripVTControlCharacters } from 'node:util';
import { webUrlSchema } from '../../protocol/pull-requests.ts';
import { ProblemError } from './problem.ts';

const MAX_QUOTED_LENGTH = 600;

const LOGIN_FAILURE =
  /Authentication failed|could not read (Username|Password)|Permission denied \(|Host key verification failed|error: 401/i;
const ACCESS_FAILURE =
  /error: 40[34]|Permission to .* denied|repository.* not found|does not appear to be a git repository|not allowed to|certificate/i;

/** A remote's address may hold a token. */
const withoutCredentials = (text: string): string => text.replace(/(:\/\/)[^/\s]*@/g, '$1');

const linesOf = (output: string): string[] =>
  withoutCredentials(stripVTControlCharacters(output))
    .split(/[\r\n]+/)
    .map((line) => line.replace(/\p{C}+/gu, ' ').trim());

/** Leaves out git's general advice, and how long a connection took to fail, which would make each try look new. */
function quote(output: string): string {
  const lines = linesOf(output)
    .filter((line) => !/^(hint:|To |Done$|error: failed to push|Please make sure|and the repository exists)/.test(line))
    .map((line) => line.replace(/^(remote: ?|fatal: |error: |! \S+ )+| after \d+ ms/g, ''));
  const text = lines.filter(Boolean).join(' ').slice(0, MAX_QUOTED_LENGTH);
  return text.endsWith('.') ? text : `${text}.`;
}

/** `action` is such as "push to origin". */
export function toProblem(action: string, root: string, output: string): ProblemError {
  const cause = `Git cannot ${action}: ${quote(output)}`;
  if (output.includes('[remote rejected]'))
    return new ProblemError(
      'rejected',
      cause,
      'Change the rule on the forge, or have the agent change its work. Then land again.',
    );
  const works = `Make sure that \`git push\` works in ${root} without a prompt`;
  if (LOGIN_FAILURE.test(output))
    return new ProblemError('login', cause, `${works}. For GitHub, run \`gh auth login\` and \`gh auth setup-git\`.`);
  if (ACCESS_FAILURE.test(output))
    return new ProblemError('access', cause, `${works}, and that you have write access.`);
  if (output.includes('[rejected]'))
    return new ProblemError('outage', 'Someone else pushed to the branch just then.', 'The host tries again.');
  return new ProblemError('outage', cause, 'The host keeps trying.');
}

/** The link for opening a pull request, which GitLab, Gitea, Bitbucket and others print after a push. */
export function findLink(output: string): string | null {
  const links = linesOf(output).flatMap((line) => /^remote:.*?(https?:\/\/\S+)/.exec(line)?.[1] ?? []);
  const link = links.find((it) => /merge.requests|pull|compare/.test(it)) ?? links[0];
  return webUrlSchema.safeParse(link).data ?? null;
}
