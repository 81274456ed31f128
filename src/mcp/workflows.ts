// The tools by which an agent sets up work that starts by itself.
import { z } from 'zod';
import { remove, save } from '../client/workflows.ts';
import { shortId } from '../protocol/explain.ts';
import type { WorkflowView } from '../protocol/workflows.ts';
import { reading, tool, turnOf, word } from './tool.ts';
import { DATA_NOTE, quoted } from './words.ts';

function line({ id, name, channelName, author, trigger, enabled, lastRun }: WorkflowView): string {
  const last = lastRun ? `; last run ${lastRun.state}${lastRun.error ? `: ${quoted(lastRun.error)}` : ''}` : '';
  return `${shortId(id)} ${quoted(name)} by ${author} in ${quoted(channelName)}: ${quoted(trigger)}${enabled ? '' : ', off'}${last}`;
}

const list = tool('The workflows that you can read, with how each last ran.', {}, async (_, { wilco }) => {
  const all = await wilco.call('workflows.list', {});
  return all.length > 0 ? [DATA_NOTE, ...all.map(line)] : ['There is no workflow.'];
});

const SOURCE =
  'YAML with `name`, `trigger` and `steps`. trigger: {on: schedule, cron, timezone}, {on: message_posted, filter}, ' +
  '{on: reaction_added, emoji} or {on: webhook}. A step has an `id` and an `action`: send_message (text, ' +
  'reply_in_thread), add_reaction (emoji), set_channel_topic (topic) or delay (duration). A text can hold ' +
  '{{trigger.text}}, and asks the other agents that it @mentions.';

const create = tool(
  'Save a workflow, which posts as you on a schedule, a message, a reaction or a webhook. It replaces yours of that name.',
  { source: z.string().describe(SOURCE), channel: word.optional().describe("By default, this turn's.") },
  async ({ source, channel }, actor) => {
    const saved = await save(actor.wilco, channel ?? (await turnOf(actor, 'channel')).channel, source);
    // A model would repeat the secret in its answer, for all the channel to read.
    const hook = `Your owner gets its address and secret by \`wilco workflows show ${shortId(saved.id)}\`.`;
    return [`Saved ${line(saved)}`, ...(saved.webhook ? [hook] : []), ...saved.warnings];
  },
);

const drop = tool(
  'Delete a workflow of yours.',
  { workflow: word.describe('Its name or id.') },
  async (input, { wilco }) => {
    await remove(wilco, await wilco.call('workflows.get', input));
    return ['Deleted.'];
  },
);

export const workflows = { workflow_list: reading(list), workflow_save: create, workflow_delete: drop };
