import type { Directory } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import type { Act } from './act.ts';
import { judgeInChannel } from './channel-rules.ts';
import { notARelayMember, type Verdict } from './verdicts.ts';
import { judgeInWorkspace } from './workspace-rules.ts';

/** The one gate: every write passes here, by whatever route it came. What cannot be looked up is refused. */
export function gate(directory: Directory, pubkey: string, act: Act): Verdict {
  const actor = directory.admitted(pubkey);
  if (!actor) return notARelayMember();
  if (actor.type !== 'host') {
    return 'channel' in act ? judgeInChannel(directory, actor, act) : judgeInWorkspace(directory, actor, act);
  }
  if (act.type === 'heartbeat') return null;
  return act.type === 'addAgent'
    ? gate(directory, actor.owner, act)
    : new Refusal('restricted', 'a host writes only as its agents');
}

/** Whether a host may call operations as an agent. */
export const mayActAs = (directory: Directory, host: string, agent: string): boolean =>
  directory.admitted(host)?.type === 'host' && (directory.agent(agent)?.hosts.includes(host) ?? false);
