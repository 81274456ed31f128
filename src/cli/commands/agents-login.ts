import type { Command } from 'commander';
import { sendCommand } from '../../client/control.ts';
import { type HostedAgent, isSandboxed, listAgents } from '../../home/agents.ts';
import { Home } from '../../home/home.ts';
import { isHostOnlyHome } from '../../home/identity.ts';
import { knownRuntimeOf, presets } from '../../host/runtimes/presets.ts';
import { messageOf } from '../../protocol/errors.ts';
import { define } from '../help.ts';
import { parseHandleArgument, userError } from '../input.ts';
import { isJson, show, warn } from '../output.ts';
import { connect } from '../session.ts';

/** Restarts those that are held for a login, and returns their names. A host retries them by itself too, but later. */
async function restartHeld(agents: HostedAgent[]): Promise<string[]> {
  const wilco = connect();
  const held = (await wilco.call('agents.list', {})).filter(
    ({ pubkey, reason }) => reason === 'login' && agents.some(({ key }) => key.pubkey === pubkey),
  );
  await Promise.all(held.map(({ pubkey }) => sendCommand(wilco, pubkey, 'restart')));
  return held.map(({ name }) => name);
}

async function login(handle: string, args: string[]): Promise<void> {
  const [name, home] = [parseHandleArgument(handle), new Home()];
  const agent = listAgents(home).find((it) => it.name === name);
  if (!agent)
    throw userError(`${name} does not run on this machine. Run this on its host, which \`wilco agents status\` names.`);
  // Loaded lazily, because every `agents` command loads this file.
  const { logIn } = await import('../../host/provision/login.ts');
  const runtime = await logIn(home, agent, { args, stdout: isJson() ? process.stderr : process.stdout });

  const sharing = listAgents(home).filter(
    (it) => knownRuntimeOf(it) === runtime && isSandboxed(it) === isSandboxed(agent),
  );
  const later = `If ${name} is held, it goes on at its next retry, or at once after \`wilco agents restart ${name}\`.`;
  const warnOfHold = (error: unknown): string[] => {
    warn(`The login is saved, but Wilco could not check for held work: ${messageOf(error)}\n${later}`);
    return [];
  };
  // A paired host does not have the owner's key, which a restart is signed with.
  const isPaired = isHostOnlyHome(home);
  const restarted = isPaired ? [] : await restartHeld(sharing).catch(warnOfHold);
  const names = sharing.map((it) => it.name).sort();
  show({ name, runtime, agents: names, restarted }, () => [
    `${presets[runtime].title} is logged in for ${names.join(', ')}.`,
    ...restarted.map((it) => `${it} goes on with its held work.`),
    ...(isPaired ? [later] : []),
  ]);
}

export function registerLogin(agents: Command): void {
  define(
    agents,
    'login <name> [args...]',
    "log an agent's runtime in to its model provider; run it on the agent's host",
    'agents login scout',
    'agents login builder -- --device-auth',
  ).action(login);
}
