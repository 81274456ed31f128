// Checks the status that the relay reports for each of the user's own agents.

import { existsSync } from 'node:fs';
import { agentPath, type PresetName } from '../../../home/agents.ts';
import { confirmAgent } from '../../../protocol/confirmation.ts';
import type { AgentView } from '../../../protocol/shapes.ts';
import { formatSpan } from '../../../protocol/time.ts';
import { type Check, error, type Finding, info, warning } from '../check.ts';

interface AgentData extends AgentView {
  preset: PresetName | null;
  /** Whether this home's host runs the agent. */
  isHere: boolean;
  /** The path of the agent's file, if the file should be in this home but is missing. */
  missingFile: string | null;
  now: number;
}

function checkOffline({ name, type, hosts: [host], isHere, now }: AgentData): Finding[] {
  // The `host` check reports why.
  if (isHere) return [];
  if (type === 'outside' || !host) {
    const fix = `Start its client, then run \`wilco agents status ${name}\` to confirm that it is connected.`;
    return [warning('agent.offline', `${name} is an outside agent, and is not connected.`, fix)];
  }
  const silence =
    host.silentSince === null ? 'has never run' : `has been silent for ${formatSpan(now - host.silentSince)}`;
  const message = `${name} is offline: its host, ${host.name}, ${silence}.`;
  return [warning('agent.offline', message, `Run \`wilco doctor\` on ${host.name}.`)];
}

function checkStatus(agent: AgentData): Finding[] {
  const { name, status, reason, preset, lastError, until, now } = agent;
  const detail = lastError ? `: ${lastError.text}` : '.';
  const restart = `\`wilco agents restart ${name}\``;
  if (status === 'offline') return checkOffline(agent);
  if (status === 'stopped')
    return [info('agent.stopped', `${name} is stopped, so its work is held.`, `Run \`wilco agents start ${name}\`.`)];
  if (status === 'crashed') {
    const fix = `Run \`wilco agents logs ${name}\` to see why. Fix the cause, then run ${restart}.`;
    const crashed = error('agent.crashed', `${name}'s runtime crashed or cannot start${detail}`, fix);
    return [{ ...crashed, stops: { agents: [name], role: 'effect' } }];
  }
  if (reason === 'login') {
    const fix = preset
      ? `Run \`wilco agents login ${name}\` on its host.`
      : `Log in to its runtime on its host, then run ${restart}.`;
    return [error('agent.login', `${name} needs to log in to its provider again${detail}`, fix)];
  }
  if (reason !== 'quota') return [];
  const wait = until === null ? 'Wait' : `Wait ${formatSpan(until - now)} for the next automatic retry`;
  const fix = `${wait}, or hand its work to another agent: \`wilco retry ID --to AGENT\`.`;
  return [warning('agent.quota', `${name} has reached a usage limit${detail}`, fix)];
}

function checkPlacement({ name, hosts, missingFile }: AgentData): Finding[] {
  if (missingFile !== null) {
    const fix = `Restore the file from a backup, or run \`wilco agents remove ${name}\` and \`wilco agents add ${name}\`.`;
    return [error('agent.lost', `${name} is assigned to this host, but its file, ${missingFile}, is missing.`, fix)];
  }
  const running = hosts.filter(({ online }) => online).map((host) => host.name);
  if (running.length < 2) return [];
  const effect = 'Each mention is answered once, but any of these hosts may answer it, and they do not share sessions.';
  const message = `${name} runs on ${running.length} hosts at once: ${running.join(' and ')}. ${effect}`;
  return [warning('agent.hosts', message, 'If you did not intend this, run `wilco down` on all but one of them.')];
}

function checkConfirmation(agent: AgentData): Finding[] {
  // For an agent that runs here, the `host` check reports it.
  if (!agent.awaitsConfirmation || agent.isHere) return [];
  return [error('agent.unconfirmed', `${agent.name} does not obey your new key yet.`, `Run ${confirmAgent(agent)}.`)];
}

export const agentsCheck: Check<AgentData[]> = {
  name: 'agents',
  async gather(context) {
    const [views, files, { transport }] = await Promise.all([context.ownAgents(), context.agents(), context.relay()]);
    const host = await context.hostKey();
    const agentData = views.map((view): AgentData => {
      const isHere = view.hosts.some(({ pubkey }) => pubkey === host);
      const path = agentPath(context.home, view.pubkey);
      const preset = files.find(({ key }) => key.pubkey === view.pubkey)?.preset ?? null;
      return { ...view, preset, isHere, missingFile: isHere && !existsSync(path) ? path : null, now: transport.now() };
    });
    return agentData.length > 0 ? agentData : null;
  },
  evaluate: (all) =>
    all.flatMap((agent) => [...checkPlacement(agent), ...checkConfirmation(agent), ...checkStatus(agent)]),
  summary: (all) => all.map(({ name, status }) => `${name} (${status})`).join(', '),
};
