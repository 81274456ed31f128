// Checks the relay's background work: its loops, the items that they fail on, and damaged records.
import { shortId } from '../../../protocol/explain.ts';
import type { DamageView } from '../../../protocol/operations/health.ts';
import type { Output } from '../../../protocol/operations/index.ts';
import { type Check, error, type Finding, warning } from '../check.ts';

const SEE_LOG = "The relay's log, `logs/relay.log` in its home, has the error.";

const OUTCOMES: Record<DamageView['outcome'], string> = {
  restored: 'The relay has restored it from memory.',
  rebuilt: 'The relay has rebuilt it from other records.',
  failed: 'The delivery has failed, with a notice in its thread.',
  removed: 'The relay has taken it out of use.',
  hidden: 'The relay has left it where it is, and does not use it.',
};

function damageFinding({ table, key, problem, outcome }: DamageView): Finding {
  const steps = [
    outcome === 'failed' && `Run \`wilco why ${shortId(key)}\` to see its message, and send that again.`,
    outcome === 'removed' && 'If you miss it, create it again. The table `damaged_record` has a copy.',
    table === 'channel' && 'Nobody can open that channel until you correct its `body` and restart the relay.',
    "If nobody has edited the database, check the relay's disk, and run `wilco backup FILE`.",
  ];
  const message = `The record ${key} in the database's table ${table} was damaged: ${problem}. ${OUTCOMES[outcome]}`;
  return warning('relay.damaged', message, steps.filter(Boolean).join(' '));
}

export const backgroundCheck: Check<Output<'relay.problems'>> = {
  name: 'background',
  async gather(context) {
    const person = await context.asPerson();
    return person?.me.type === 'person' ? person.call('relay.problems', {}) : null;
  },
  evaluate: ({ stalled, failing, damaged }) => [
    ...stalled.map((loop) =>
      error(
        'relay.stalled',
        `The relay's background loop "${loop}" makes no progress.`,
        `${SEE_LOG} If it has none, restart the relay: \`wilco down --now\`, then \`wilco up --detach\`.`,
      ),
    ),
    ...failing.map(({ type, id }) =>
      warning(
        'relay.failing',
        `The relay keeps failing on the ${type} ${id}, and tries it again every minute. Other work continues.`,
        `${SEE_LOG} Search it for that id, and cancel, delete or replace the ${type}.`,
      ),
    ),
    ...damaged.map(damageFinding),
  ],
};
