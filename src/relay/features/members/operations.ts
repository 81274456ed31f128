// People and agents.
import { checkAttestation } from '../../../protocol/attestation.ts';
import { type Agent, hasLeft, type Member, ownerOf } from '../../../protocol/directory.ts';
import { firstIssue, Refusal } from '../../../protocol/errors.ts';
import type { NostrEvent } from '../../../protocol/event.ts';
import { handleSchema } from '../../../protocol/handles.ts';
import { Kind } from '../../../protocol/kinds.ts';
import type { AgentView, RespondTo } from '../../../protocol/shapes.ts';
import { commit, consult, settle } from '../../core/gated-store.ts';
import { decide, inspect } from '../../core/ingest.ts';
import { nameIn } from './profiles.ts';
import type { RelayNode } from '../../core/node.ts';
import { enrolAgent, expel, joinDefaultChannels } from './roster.ts';
import { agentView, memberView } from './views.ts';
import { findAgent, findMember } from '../../core/lookup.ts';
import type { Serve } from '../../core/operation.ts';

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
  await inspect(node, pubkey, profile);
  const attested = checkAttestation({ pubkey, created_at, tags });
  if (!attested.valid) throw new Refusal('invalid', `the attestation is invalid, as ${attested.why}`);
  const name = handleSchema.safeParse(nameIn(profile));
  if (!name.success) throw new Refusal('invalid', firstIssue(name.error));
  return { pubkey, owner: attested.owner, authTag: attested.tag, name: name.data };
}

/** `by` is the owner, or the host that the agent is to run on. */
export async function addAgent(
  node: RelayNode,
  by: string,
  { profile, respondTo, parallel }: Addition,
): Promise<AgentView> {
  const attested = await readAttested(node, profile);
  const { pubkey, owner } = attested;
  return commit(node, (desk) => {
    desk.allow(by, { type: 'addAgent', agent: pubkey, owner });
    const isEdit = desk.directory.agent(pubkey)?.hosts.includes(by) ?? false;
    const hosts = by === owner ? [] : [...new Set([...(desk.directory.agent(pubkey)?.hosts ?? []), by])];
    const agent = enrolAgent(desk, { ...attested, respondTo, parallel, hosts });
    decide(desk, pubkey, profile);
    if (!isEdit) joinDefaultChannels(desk, pubkey, owner);
    for (const host of hosts) desk.hintHost(host);
    settle(desk);
    return agentView(desk, agent, owner);
  });
}

const present = <Listed extends Member>(all: readonly Listed[]): Listed[] =>
  all.filter((member) => !hasLeft(member)).sort((a, b) => a.name.localeCompare(b.name));

export const memberOperations: Serve<
  'token' | 'me' | 'who' | 'members.get' | `agents.${'list' | 'get' | 'add' | 'remove'}`
> = {
  token: ({ node, caller, host }) => node.auth.issueToken(host ?? caller),

  me: ({ node, caller }) =>
    consult(node, (desk) => {
      const me = desk.member(caller);
      return {
        workspace: node.pubkey,
        url: node.addresses.url,
        me: memberView(node, desk, me, caller),
        ownerPubkey: ownerOf(me),
        diskTrouble: node.disk.trouble()?.message ?? null,
      };
    }),

  who: ({ node, caller }) =>
    consult(node, (desk) => present(desk.directory.members()).map((member) => memberView(node, desk, member, caller))),

  'members.get': ({ node, caller }, { name }) =>
    consult(node, (desk) => memberView(node, desk, findMember(desk.directory, name), caller)),

  'agents.list': ({ node, caller }) =>
    consult(node, (desk) => present(desk.directory.agents()).map((agent) => agentView(desk, agent, caller))),

  'agents.get': ({ node, caller }, { name }) =>
    consult(node, (desk) => agentView(desk, findAgent(desk.directory, name), caller)),

  'agents.add': ({ node, caller }, addition) => addAgent(node, caller, addition),

  'agents.remove': ({ node, caller }, { name }) =>
    commit(node, (desk) => {
      const agent = findAgent(desk.directory, name);
      desk.allow(caller, { type: 'removeAgent', agent: agent.pubkey });
      expel(desk, agent, caller);
      settle(desk);
      return { ...agentView(desk, agent, caller), status: 'stopped', reason: 'removed', pid: null };
    }),
};
