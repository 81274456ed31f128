// People and agents.
import { checkAttestation } from '../../../protocol/attestation.ts';
import { type Agent, hasLeft, type Member, ownerOf } from '../../../protocol/directory.ts';
import { firstIssue, Refusal } from '../../../protocol/errors.ts';
import type { NostrEvent } from '../../../protocol/event.ts';
import { handleSchema } from '../../../protocol/handles.ts';
import { Kind } from '../../../protocol/kinds.ts';
import type { AgentView, RespondTo } from '../../../protocol/shapes.ts';
import { commit, consult, flushLedger } from '../../core/gated-store.ts';
import { applyEvent, checkEvent } from '../../core/ingest.ts';
import { findAgent, findMember } from '../../core/lookup.ts';
import type { RelayNode } from '../../core/node.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { nameIn } from './profiles.ts';
import { addAgent, joinDefaultChannels, removeMember } from './roster.ts';
import { agentView, memberView } from './views.ts';

interface Addition {
  /** Signed by the agent, which shows that whoever adds it holds its key. */
  profile: NostrEvent;
  respondTo: RespondTo;
  parallel?: number;
}

export type Attested = Pick<Agent, 'pubkey' | 'owner' | 'authTag' | 'name'>;

/** Who a new agent is, from its own signed profile. */
export async function readAttested(node: RelayNode, profile: NostrEvent): Promise<Attested> {
  const { pubkey, created_at, tags } = profile;
  if (profile.kind !== Kind.profile) throw new Refusal('invalid', "profile must be the agent's kind 0 event");
  await checkEvent(node, pubkey, profile);
  const attested = checkAttestation({ pubkey, created_at, tags });
  if (!attested.valid) throw new Refusal('invalid', `the attestation is invalid, as ${attested.why}`);
  const name = handleSchema.safeParse(nameIn(profile));
  if (!name.success) throw new Refusal('invalid', firstIssue(name.error));
  return { pubkey, owner: attested.owner, authTag: attested.tag, name: name.data };
}

/** `by` is the owner, or the host that the agent is to run on. */
export async function registerAgent(
  node: RelayNode,
  by: string,
  { profile, respondTo, parallel }: Addition,
): Promise<AgentView> {
  const attested = await readAttested(node, profile);
  const { pubkey, owner } = attested;
  return commit(node, (tx) => {
    tx.authorize(by, { type: 'addAgent', agent: pubkey, owner });
    const isEdit = tx.directory.agent(pubkey)?.hosts.includes(by) ?? false;
    const hosts = by === owner ? [] : [...new Set([...(tx.directory.agent(pubkey)?.hosts ?? []), by])];
    const agent = addAgent(tx, { ...attested, respondTo, parallel, hosts });
    applyEvent(tx, pubkey, profile);
    if (!isEdit) joinDefaultChannels(tx, pubkey, owner);
    for (const host of hosts) tx.hintHost(host);
    flushLedger(tx);
    return agentView(tx, agent, owner);
  });
}

const present = <Listed extends Member>(all: readonly Listed[]): Listed[] =>
  all.filter((member) => !hasLeft(member)).sort((a, b) => a.name.localeCompare(b.name));

export const memberOperations: OperationHandlers<
  'token' | 'me' | 'who' | 'members.get' | `agents.${'list' | 'get' | 'add' | 'remove'}`
> = {
  token: ({ node, caller, host }) => node.auth.issueToken(host ?? caller),

  me: ({ node, caller }) =>
    consult(node, (tx) => {
      const me = tx.member(caller);
      return {
        workspace: node.pubkey,
        url: node.addresses.url,
        me: memberView(node, tx, me, caller),
        ownerPubkey: ownerOf(me),
        diskTrouble: node.disk.trouble()?.message ?? null,
      };
    }),

  who: ({ node, caller }) =>
    consult(node, (tx) => present(tx.directory.members()).map((member) => memberView(node, tx, member, caller))),

  'members.get': ({ node, caller }, { name }) =>
    consult(node, (tx) => memberView(node, tx, findMember(tx.directory, name), caller)),

  'agents.list': ({ node, caller }) =>
    consult(node, (tx) => present(tx.directory.agents()).map((agent) => agentView(tx, agent, caller))),

  'agents.get': ({ node, caller }, { name }) =>
    consult(node, (tx) => agentView(tx, findAgent(tx.directory, name), caller)),

  'agents.add': ({ node, caller }, addition) => registerAgent(node, caller, addition),

  'agents.remove': ({ node, caller }, { name }) =>
    commit(node, (tx) => {
      const agent = findAgent(tx.directory, name);
      tx.authorize(caller, { type: 'removeAgent', agent: agent.pubkey });
      removeMember(tx, agent, caller);
      flushLedger(tx);
      return { ...agentView(tx, agent, caller), status: 'stopped', reason: 'removed', pid: null };
    }),
};
