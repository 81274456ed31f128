import type { Directory } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import type { Act, ReadAct } from './act.ts';
import { mayActAs } from './callers.ts';
import { checkChannelAct } from './channel-rules.ts';
import { checkConfirmed, checkKeyHolder } from './keys.ts';
import { notAdmitted } from './not-admitted.ts';
import { mayReadChannel, mayReadFile, NOT_A_CHANNEL_MEMBER } from './read.ts';
import { allowOnly, type PolicyResult } from './refusals.ts';
import { checkTokenAct, checkTokenRead } from './tokens.ts';
import { checkWorkspaceAct, mayInvite } from './workspace-rules.ts';

/** Every write passes this gate, whichever route it came by. Anything that cannot be looked up is refused. */
export function gate(directory: Directory, pubkey: string, act: Act): PolicyResult {
  const token = directory.token(pubkey);
  if (token) return checkTokenAct(directory, token, act);
  // The link's code is the credential, and it is checked against the rights of whoever made the link.
  if (act.type === 'claimLink') return null;
  if (act.type === 'changeKey') return checkKeyHolder(directory, act.by);
  const actor = directory.admitted(pubkey);
  if (!actor) return notAdmitted(directory, pubkey);
  if (actor.type !== 'host') {
    const refusal =
      'channel' in act ? checkChannelAct(directory, actor, act) : checkWorkspaceAct(directory, actor, act);
    return refusal ?? checkConfirmed(directory, actor, act);
  }
  if (act.type === 'heartbeat') return null;
  if (act.type === 'hostTask') {
    const isInvolved = act.hosts.includes(pubkey) || act.agents.some((agent) => mayActAs(directory, pubkey, agent));
    return allowOnly(isInvolved, "the hosts of a task's agents can report on it");
  }
  return act.type === 'addAgent'
    ? gate(directory, actor.owner, act)
    : new Refusal('restricted', 'a host writes only as its agents');
}

/** Every read passes this gate. */
export function readGate(directory: Directory, pubkey: string, act: ReadAct): PolicyResult {
  const token = directory.token(pubkey);
  if (token) return checkTokenRead(token, act);
  if (act.type === 'readKeys') return checkKeyHolder(directory, act.key);
  const reader = directory.admitted(pubkey);
  if (!reader) return notAdmitted(directory, pubkey);
  if (act.type === 'readEvents') return null;
  if (reader.type === 'host') return new Refusal('restricted', 'a host reads only as its agents');
  switch (act.type) {
    case 'readMembers':
    case 'readOwn':
    case 'readAcrossChannels':
      return null;
    case 'readInvites':
      return allowOnly(mayInvite(reader), "the workspace's owner and admins can list invites");
    case 'readAllTokens':
      return allowOnly(mayInvite(reader), "the workspace's owner and admins can list everyone's tokens");
    case 'readChannel':
      return mayReadChannel(directory, pubkey, act.channel) ? null : new Refusal('restricted', NOT_A_CHANNEL_MEMBER);
    case 'readFile':
      return allowOnly(mayReadFile(directory, pubkey, act), 'readers of a message that has this file can read it');
    case 'readAudit':
      return allowOnly(
        reader.type === 'person' && reader.role !== 'member',
        "the workspace's owner and admins can read the audit trail",
      );
    case 'readStorage':
      return allowOnly(mayInvite(reader), "the workspace's owner and admins can see what retention would delete");
    case 'readReset':
      return checkWorkspaceAct(directory, reader, { type: 'resetKey', target: act.target });
    case 'readMemory':
      return allowOnly(
        pubkey === act.agent || pubkey === directory.agent(act.agent)?.owner,
        `${directory.nameOf(act.agent)} and its owner can use its memory`,
      );
  }
}
