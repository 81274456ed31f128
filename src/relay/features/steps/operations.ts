// Plans and steps, as one viewer may see them.
import { turnOf } from '../../../ledger/turns.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { maySeePlan, maySeeSteps, stepAccessOf, visibleStep } from '../../../policy/steps.ts';
import type { DeliveryView } from '../../../protocol/delivery.ts';
import type { Directory } from '../../../protocol/directory.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { StepSummary, TurnSteps } from '../../../protocol/steps.ts';
import type { StoredTurn } from '../../../store/step-records.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';

const STEPS_PER_REPLY = 200;

/** Undefined if the viewer would find nothing behind it. */
function summarize(directory: Directory, viewer: string, ask: string, turns: StoredTurn[]): StepSummary | undefined {
  const accessTo = (turn: StoredTurn): ReturnType<typeof stepAccessOf> => stepAccessOf(directory, viewer, turn);
  const sumOf = (field: 'toolCalls' | 'failed'): number => turns.reduce((sum, turn) => sum + turn.progress[field], 0);
  const items = turns.findLast((turn) => turn.progress.plan.length > 0 && maySeePlan(accessTo(turn)))?.progress.plan;
  if (!items && sumOf('toolCalls') === 0 && !turns.map(accessTo).some(maySeeSteps)) return undefined;
  const completed = items?.filter(({ status }) => status === 'completed').length ?? 0;
  const plan = items ? { completed, total: items.length } : null;
  return { delivery: ask, toolCalls: sumOf('toolCalls'), failed: sumOf('failed'), plan };
}

/** `asks` are those that the caller may see. */
export async function loadStepSummaries(
  { node: { store }, caller }: Call,
  asks: DeliveryView[],
): Promise<StepSummary[]> {
  const started = asks.filter(({ attempt, circumstances }) => attempt > 0 && circumstances.type === 'hosted');
  const turnsByAsk = new Map<string, StoredTurn[]>();
  for (const turn of await store
    .query(caller, { type: 'readAcrossChannels' })
    .steps.turnsOf(started.map(({ id }) => id)))
    turnsByAsk.set(turn.ask, [...(turnsByAsk.get(turn.ask) ?? []), turn]);
  return [...turnsByAsk].flatMap(([ask, turns]) => summarize(store.directory, caller, ask, turns) ?? []);
}

export const stepHandlers: OperationHandlers<'steps.get'> = {
  async 'steps.get'({ node: { store }, caller }, { delivery, versions }) {
    const queries = store.query(caller, { type: 'readAcrossChannels' }).steps;
    const stored = await queries.turnsOf([delivery]);
    const running = await store.read(caller, { type: 'readAcrossChannels' }, ({ data, directory, ledger }) => {
      const ask = data.deliveries.get(delivery);
      if (!ask || !mayReadChannel(directory, caller, ask.channel))
        throw new WilcoError('not_found', `No delivery has the id ${delivery}. Run \`wilco sent\` to see ids.`);
      return stored.filter((turn) => turnOf(ledger.store, turn).length > 0);
    });

    const turns: TurnSteps[] = [];
    let room = STEPS_PER_REPLY;
    for (const turn of stored) {
      const { id, cause, attempt, progress } = turn;
      const access = stepAccessOf(store.directory, caller, turn);
      const known = versions[id] ?? 0;
      const isBehind = maySeeSteps(access) && known < progress.version;
      const steps = isBehind && room > 0 ? await queries.changedAfter(id, known, room) : [];
      room -= steps.length;
      turns.push({
        ...progress,
        id,
        cause,
        attempt,
        version: isBehind && room === 0 ? (steps.at(-1)?.version ?? known) : progress.version,
        isRunning: running.includes(turn),
        plan: maySeePlan(access) ? progress.plan : [],
        steps: steps.map((step) => visibleStep(step, access)),
      });
    }
    const maySee = stored.some((turn) => maySeeSteps(stepAccessOf(store.directory, caller, turn)));
    return { turns, maySeeSteps: maySee, hasMore: room === 0 };
  },
};
