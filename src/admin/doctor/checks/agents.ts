// How the relay says that one's own agents stand.
import { existsSync } from 'node:fs';
import { agentPath, type PresetName } from '../../../home/agents.ts';
import { presets } from '../../../host/runtimes/presets.ts';
import type { AgentView } from '../../../protocol/shapes.ts';
import { formatSpan } from '../../../protocol/time.ts';
import { type Check, error, type Finding, info, warning } from '../check.ts';

interface Standing extends AgentView {
  preset: PresetName | null;
  /** Whether this home's host runs it. */
  isHere: boolean;
  /** The path of its file, if that should be here and is not. */
  lost: string | null;
  now: number;
}

function offline({ name, type, hosts: [host], isHere, now }: Standing): Finding[] {
  // The check on the host has said why.
  if (isHere) return [];
  if (type === 'outside' || !host) {
    const fix = `Start its client. \`wilco agents status ${name}\` then shows it.`;
    return [warning('agent.offline', `${name} is an outside agent, and is not connected.`, fix)];
  }
  const silence =
    host.silentSince === null ? 'has never run' : `has been silent for ${formatSpan(now - host.silentSince)}`;
  const message = `${name} is offline: its host, ${host.name}, ${silence}.`;
  return [warning('agent.offline', message, `Run \`wilco doctor\` on ${host.name}.`)];
}

function hold(agent: Standing): Finding[] {
  const { name, status, reason, preset, lastError, until, now } = agent;
  const detail = lastError ? `: ${lastError.text}` : '.';
  const restart = `\`wilco agents restart ${name}\``;
  if (status === 'offline') return offline(agent);
  if (status === 'stopped')
    return [info('agent.stopped', `${name} is stopped, so its work is held.`, `Run \`wilco agents start ${name}\`.`)];
  if (status === 'crashed') {
    const fix = `See \`wilco agents logs ${name}\`, mend the cause, and run ${restart}.`;
    const crashed = error('agent.crashed', `${name}'s runtime crashed or cannot start${detail}`, fix);
    return [{ ...crashed, stops: { agent: name, is: 'effect' } }];
  }
  if (reason === 'login') {
    const login = preset ? `Run \`${presets[preset].login}\`` : 'Log its runtime in';
    return [
      error(
        'agent.login',
        `${name}'s provider wants a new login${detail}`,
        `${login} on its host, then run ${restart}.`,
      ),
    ];
  }
  if (reason !== 'quota') return [];
  const wait = until === null ? 'Wait' : `Wait ${formatSpan(until - now)}, until it is tried again`;
  const fix = `${wait}, or hand its work to another agent: \`wilco retry ID --to AGENT\`.`;
  return [warning('agent.quota', `${name} has reached a usage limit${detail}`, fix)];
}

function placement({ name, hosts, lost }: Standing): Finding[] {
  if (lost !== null) {
    const fix = `Put it back from a backup, or run \`wilco agents remove ${name}\` and \`wilco agents add ${name}\`.`;
    return [error('agent.lost', `${name} is placed on this host, but its file, ${lost}, is missing.`, fix)];
  }
  const running = hosts.filter(({ online }) => online).map((host) => host.name);
  if (running.length < 2) return [];
  const effect = 'Each mention is answered once, but by either, and a session on one knows nothing of the other.';
  const message = `${name} runs on ${running.length} hosts at once: ${running.join(' and ')}. ${effect}`;
  return [warning('agent.hosts', message, 'Unless you mean that, run `wilco down` on all but one.')];
}

export const agents: Check<Standing[]> = {
  name: 'agents',
  async gather(scene) {
    const [views, files, { transport }] = await Promise.all([scene.ownAgents(), scene.agents(), scene.relay()]);
    const host = await scene.hostKey();
    const standings = views.map((view): Standing => {
      const isHere = view.hosts.some(({ pubkey }) => pubkey === host);
      const path = agentPath(scene.home, view.pubkey);
      const preset = files.find(({ key }) => key.pubkey === view.pubkey)?.preset ?? null;
      return { ...view, preset, isHere, lost: isHere && !existsSync(path) ? path : null, now: transport.now() };
    });
    return standings.length > 0 ? standings : null;
  },
  judge: (all) => all.flatMap((agent) => [...placement(agent), ...hold(agent)]),
  summary: (all) => all.map(({ name, status }) => `${name} (${status})`).join(', '),
};
