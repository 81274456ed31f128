// Saves, runs and deletes workflows. Shared by the CLI, the MCP tools and the web app.
import { WilcoError } from '../protocol/errors.ts';
import { randomUuid } from '../protocol/keys.ts';
import { Kind } from '../protocol/kinds.ts';
import { deletion } from '../protocol/templates.ts';
import { formatSpan, SECOND } from '../protocol/time.ts';
import { type RunView, runWorkflow, saveWorkflow, type WorkflowView } from '../protocol/workflows.ts';
import type { Wilco } from './wilco.ts';

export type SavedWorkflow = WorkflowView & { replaced: boolean; warnings: string[] };

const MAX_SAVE_WAIT_MS = 5 * SECOND;
const RUN_TIMEOUT_MS = 10 * SECOND;

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, Math.max(0, ms)));

/** Replaces `editing` or, without that, the caller's workflow with the same name in that channel. */
export async function save(wilco: Wilco, ref: string, source: string, editing?: WorkflowView): Promise<SavedWorkflow> {
  const { id: channel } = await wilco.channel(ref);
  const before = editing ?? (await wilco.call('workflows.draft', { channel, source })).replaces;
  // Of two versions from the same second, the relay keeps the one with the lower id (NIP-01).
  const waitMs = before ? before.savedAt + 1.1 * SECOND - wilco.now() : 0;
  // A much later date is from before the clock was set back, and then the relay replaces that version at once.
  if (before && waitMs <= MAX_SAVE_WAIT_MS) await sleep(waitMs);
  const id = before?.id ?? randomUuid();
  const { warnings } = await wilco.publish(saveWorkflow(id, channel, source));
  const saved = await wilco.call('workflows.get', { workflow: id });
  if (saved.event === before?.event) {
    const why = `The saved version is dated ${formatSpan(waitMs)} in the future, by a client whose clock is wrong.`;
    throw new WilcoError('conflict', `${why} Wait that long, or delete the workflow and save it again.`);
  }
  return { ...saved, replaced: before !== null, warnings };
}

/** Resolves once the run has ended or reached a delay. */
export async function run(wilco: Wilco, { id: workflow }: WorkflowView, body?: string): Promise<RunView | undefined> {
  const { id } = await wilco.publish(runWorkflow(workflow, body));
  for (const giveUpAt = performance.now() + RUN_TIMEOUT_MS; ; await sleep(SECOND / 10)) {
    const found = (await wilco.call('workflows.runs', { workflow })).find((each) => each.id === id);
    if (found?.state !== 'pending' || performance.now() > giveUpAt) return found;
  }
}

/** Deleting someone else's workflow takes a moderator's deletion, as for a message. */
export async function remove(wilco: Wilco, { channel, event, author }: WorkflowView): Promise<void> {
  const isOwn = (await wilco.call('me', {})).me.name === author;
  await wilco.publish({ ...deletion(channel, event), kind: isOwn ? Kind.deletion : Kind.moderatorDeletion });
}
