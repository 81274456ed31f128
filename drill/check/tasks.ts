// Checks that finished work is in a revision, and that git, the relay and the task's owner agree on what landed.
import type { Command, History, Repository, Task } from '../history.ts';
import { agentsOwnText, answerText, FINISHED, fileOf, fixText } from '../messages.ts';

export interface TaskReport {
  revisionsLost: string[];
  commitsDoubled: string[];
  /** Work that is on the base branch, though it was discarded, was refused or has not passed its check. */
  wronglyLanded: string[];
  /** Tasks, landings, discards and rotations that are neither done nor refused with a reason. */
  unresolved: string[];
}

const nameOf = ({ id, jobs }: Task): string => `the task of job ${jobs[0]} (${id})`;

/** A commit counts by its files too, in case it lacks the trailer. */
const commitsOf = ({ id, jobs }: Task, { commits }: Repository): string[] =>
  commits
    .filter(({ task, paths }) => task === id || jobs.some((job) => paths.includes(fileOf(job))))
    .map(({ hash }) => hash);

const hasLanded = ({ decision }: Task): boolean => decision?.type === 'land' && decision.outcome === 'done';

/** `said` has all that agents have posted. A builder writes its file before it says so. */
function findLostWork(task: Task, said: Set<string>): string[] {
  return task.jobs.flatMap((job) => {
    const versions = task.revisions.flatMap(({ files }) => files[fileOf(job)] ?? []);
    if (said.has(answerText(job)) && versions.length === 0) return `job ${job} was done, and is in no revision`;
    if (said.has(fixText(job)) && !versions.includes(FINISHED)) return `the fix of job ${job} is in no revision`;
    const isDropped = versions.length > 0 && task.revisions.at(-1)?.files[fileOf(job)] === undefined;
    return isDropped ? `job ${job} is in a revision, but not in the newest` : [];
  });
}

function findLostLanding(task: Task, repository: Repository): string[] {
  if (!hasLanded(task) && task.state !== 'landed') return [];
  const reviewed = Object.entries(task.revisions.find((it) => it.commit === task.decision?.revision)?.files ?? {});
  const isThere = reviewed.length > 0 && reviewed.every(([path, content]) => repository.files[path] === content);
  return isThere ? [] : [`${nameOf(task)} has landed, and the base branch lacks what was reviewed`];
}

function findWrongLanding(task: Task, commits: string[]): string[] {
  const { decision, revisions } = task;
  if (commits.length === 0) return [];
  const problem = `${nameOf(task)} is on the base branch`;
  if (decision?.type !== 'land') return [`${problem}, and nobody landed it`];
  if (decision.outcome === 'refused') return [`${problem}, and its landing was refused`];
  const check = revisions.find(({ commit }) => commit === decision.revision)?.check;
  return check === 'passed' ? [] : [`${problem}, and its check has not passed`];
}

function findUnresolvedCommand(name: string, { outcome, errors }: Command): string[] {
  if (outcome === 'unknown') return [`${name} has no outcome. Its last error: ${errors.at(-1) ?? 'none'}`];
  return outcome === 'refused' && !errors.at(-1) ? [`${name} was refused with no reason`] : [];
}

function findUnresolvedTask(task: Task, commits: string[]): string[] {
  const { decision, state, landedAs } = task;
  const name = nameOf(task);
  if (!decision) return state === 'done' || state === 'failed' ? [] : [`${name} is still ${state}`];
  if (decision.outcome !== 'done') return findUnresolvedCommand(`the command to ${decision.type} ${name}`, decision);
  const expected = hasLanded(task) ? 'landed' : 'discarded';
  if (state !== expected) return [`${name} was ${expected}, and the relay shows it as ${state}`];
  const isElsewhere = hasLanded(task) && commits.length > 0 && !commits.includes(landedAs ?? '');
  return isElsewhere ? [`${name} landed as ${commits[0]}, and the relay shows ${landedAs}`] : [];
}

export function checkTasks({ tasks, repositories, rotations, messages }: History): TaskReport {
  const said = new Set(messages.map(({ text }) => agentsOwnText(text)));
  const report: TaskReport = { revisionsLost: [], commitsDoubled: [], wronglyLanded: [], unresolved: [] };
  for (const repository of repositories) {
    for (const task of tasks.filter(({ agent }) => agent === repository.agent)) {
      const commits = commitsOf(task, repository);
      report.revisionsLost.push(...findLostWork(task, said), ...findLostLanding(task, repository));
      if (commits.length > 1) report.commitsDoubled.push(`${nameOf(task)} landed as ${commits.join(' and ')}`);
      report.wronglyLanded.push(...findWrongLanding(task, commits));
      report.unresolved.push(...findUnresolvedTask(task, commits));
    }
    // Nobody but the host changes a checkout.
    for (const line of repository.uncommitted)
      report.unresolved.push(`a landing was left half done in the checkout of ${repository.agent}: ${line}`);
  }
  report.unresolved.push(...rotations.flatMap((it) => findUnresolvedCommand(`the rotation at ${it.from}`, it)));
  return report;
}
