// What to tell a person whose key was reset, about a host or an agent that does not obey the new key yet.
import type { Circumstances } from './delivery.ts';
import type { AgentView } from './shapes.ts';

// Each of these three follows the word "run".
export const confirmOnHost = (host: string): string => `\`wilco hosts confirm\` on ${host}`;

export const attestAgain = (agent: string): string =>
  `\`wilco agents add ${agent} --outside --key-file F\` to attest ${agent} again`;

export function confirmAgent({ name, hosts }: AgentView): string {
  const host = hosts.find((it) => it.awaitsConfirmation);
  return host ? confirmOnHost(host.name) : attestAgain(name);
}

/** Empty for an agent that obeys its owner's key. */
export const formatConfirmation = (agent: AgentView): string =>
  agent.awaitsConfirmation ? `${agent.owner}'s new key is not confirmed: run ${confirmAgent(agent)}` : '';

/** Why the agent `to` declined an ask, and what its owner can do before retrying it. */
export function explainResetRefusal(
  refusal: NonNullable<Circumstances['resetRefusal']>,
  to: string,
  owner: Circumstances['owner'],
): { cause: string; fix: string } {
  const waits = (who: string): string => `${owner}'s key was reset, and ${who} does not obey the new one yet`;
  switch (refusal.type) {
    case 'host':
      return { cause: waits(`the host ${refusal.host}`), fix: `run ${confirmOnHost(refusal.host)}` };
    case 'attestation':
      return { cause: waits(refusal.agent), fix: `run ${attestAgain(refusal.agent)}` };
    case 'list': {
      const edit = `\`wilco agents edit ${to} --respond-to ${refusal.respondTo.join(',')}\``;
      return {
        cause: `${refusal.person}'s key was reset, and ${to}'s --respond-to names the old one`,
        fix: `check with ${refusal.person} that the new key is theirs, and run ${edit}`,
      };
    }
    case 'earlierKey':
      return {
        cause: `this comes from a key that ${refusal.person}'s account had between two resets, which ${to} never obeyed`,
        fix: `check that it is really ${refusal.person}'s`,
      };
  }
}
