// One turn on a runtime: what it may do, what is written down, and what its failure means for the delivery.
import { messageOf } from '../../protocol/errors.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import type { Usage } from '../../protocol/shapes.ts';
import type { Records } from '../core/records.ts';
import { type Fault, faultOf } from '../runtimes/failures.ts';
import type { TurnControl, TurnEnd } from '../runtimes/runtime.ts';
import type { RuntimeSupervisor } from '../supervision/runtime-supervisor.ts';
import type { Job } from './job.ts';

export interface AttemptParts {
  supervisor: RuntimeSupervisor;
  records: Records;
  onUsage(used: Partial<Usage>): void;
  onChange(): void;
}

/** These are no fault of the request's, so they use no attempt. */
const BLAMELESS: readonly Fault[] = ['quota', 'login', 'start', 'missing', 'disk'];

function controlOf(job: Job, turn: Turn, name: string, { records, onUsage, onChange }: AttemptParts): TurnControl {
  const note = records.transcript(name, turn);
  async function approve(command: string): Promise<boolean> {
    if (records.rules(turn.agent).read()?.includes(command)) {
      note('approval', `approved by a saved rule: ${command}`);
      return true;
    }
    note('approval', `asked: ${command}`);
    const asking = job.ask(command);
    onChange();
    const verdict = await asking;
    note('approval', `${job.signal.aborted ? 'withdrawn' : verdict}: ${command}`);
    return verdict === 'approved';
  }
  return { signal: job.signal, onProgress: (tool, draft) => job.noteProgress(tool, draft), onUsage, approve, note };
}

function inWords(end: TurnEnd): string {
  if (end.type === 'text') return end.text.trim() === '' ? 'no final message' : 'a final message';
  return end.type === 'error' ? `failed: ${end.detail}` : 'interrupted';
}

export async function attempt(job: Job, turn: Turn, parts: AttemptParts): Promise<TurnEnd> {
  const { supervisor, onUsage } = parts;
  const { agent, runtime } = supervisor.wake();
  const control = controlOf(job, turn, agent.name, parts);
  try {
    const end = await runtime.run(turn, control);
    control.note('outcome', inWords(end));
    if (end.type === 'text') supervisor.noteGoodTurn();
    onUsage({ turns: 1 });
    return end;
  } catch (error) {
    const [fault, detail] = [faultOf(error), messageOf(error)];
    control.note('outcome', `failed (${fault}): ${detail}`);
    supervisor.noteFailure(fault, detail);
    if (supervisor.blameRequest()) return { type: 'error', detail, retry: false };
    if (BLAMELESS.includes(fault)) return { type: 'released' };
    onUsage({ turns: 1 });
    // A session is only reported as broken when a new one has failed too.
    return { type: 'error', detail, retry: fault !== 'session' };
  }
}
