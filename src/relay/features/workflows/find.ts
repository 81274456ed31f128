// Finds workflows by their outlines, so that only those that are wanted are loaded.
import { mayReadChannel } from '../../../policy/read.ts';
import { personBehind } from '../../../policy/workflows.ts';
import { didYouMean } from '../../../protocol/did-you-mean.ts';
import type { Directory } from '../../../protocol/directory.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import type { Workflow, WorkflowOutline } from '../../../store/workflow-records.ts';
import type { Call } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';

type Named = Pick<WorkflowOutline, 'id'>;

/** A person sees their own workflows even in a channel that they have lost, since that is why those have stopped. */
function isVisible(directory: Directory, viewer: string, channel: string, key: string): boolean {
  const author = directory.accountOf(key);
  if (!directory.channel(channel) || !directory.member(author)) return false;
  return mayReadChannel(directory, viewer, channel) || viewer === personBehind(directory, author);
}

export const hasName = (outline: WorkflowOutline, name: string): boolean =>
  outline.name.toLowerCase() === name.toLowerCase();

/** Those that the caller may see, by name. */
export async function loadOutlines({ node: { store }, caller }: Call): Promise<WorkflowOutline[]> {
  const all = await store.query(caller, { type: 'readAcrossChannels' }).scheduled.workflowOutlines();
  return all
    .filter(({ channel, key }) => isVisible(store.directory, caller, channel, key))
    .sort((a, b) => a.name.localeCompare(b.name) || a.id.localeCompare(b.id));
}

/** Loads these workflows, by name. Any that has been deleted or hidden from the viewer since is left out. */
export const visibleWorkflows = ({ data, directory }: Transaction, viewer: string, wanted: Named[]): Workflow[] =>
  wanted
    .flatMap(({ id }) => data.workflows.get(id) ?? [])
    .filter(({ channel, event }) => isVisible(directory, viewer, channel, event.pubkey))
    .sort((a, b) => a.definition.name.localeCompare(b.definition.name) || a.id.localeCompare(b.id));

const notFound = (typed: string, nearest = ''): WilcoError =>
  new WilcoError(
    'not_found',
    `There is no workflow "${typed}".${nearest} Run \`wilco workflows list\` to see the workflows.`,
  );

export async function findWorkflow(call: Call, typed: string): Promise<WorkflowOutline> {
  const all = await loadOutlines(call);
  const byId = all.filter(({ id }) => typed.length >= 4 && id.startsWith(typed.toLowerCase()));
  // Ids take priority. Otherwise a workflow named after another's id would get what is meant for the other.
  const [found, ...others] = byId.length > 0 ? byId : all.filter((outline) => hasName(outline, typed));
  const names = all.map(({ name }) => name);
  if (!found) throw notFound(typed, didYouMean(typed, names));
  if (others.length === 0) return found;
  const ids = [found, ...others].map(({ id }) => shortId(id)).join(', ');
  throw new WilcoError('user_error', `"${typed}" could be any of ${ids}. Use the workflow's id instead.`);
}

export function requireWorkflow(tx: Transaction, viewer: string, outline: WorkflowOutline): Workflow {
  const [workflow] = visibleWorkflows(tx, viewer, [outline]);
  if (!workflow) throw notFound(outline.name);
  return workflow;
}
