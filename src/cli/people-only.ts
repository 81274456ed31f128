import type { Command } from 'commander';
import { findAgentShell, notForAgents } from '../home/agent-shell.ts';
import { Home } from '../home/home.ts';

/** Those that use the home's keys, chats or processes, and so never meet the relay's gate; and the owner's decisions. */
const PEOPLE_ONLY =
  /^(key|open|login|up|keeper|down|relay|host|service|uninstall|backup|restore|relocate|setup|join|leave|recv|approve|deny|hosts remove|agents (add|edit|remove))\b/;

const pathOf = (command: Command): string[] => (command.parent ? [...pathOf(command.parent), command.name()] : []);

/** Refuses, in an agent's shell, a command that would act as its owner. */
export function keepAgentsOut(command: Command): void {
  const path = pathOf(command).join(' ');
  const shell = PEOPLE_ONLY.test(path) ? findAgentShell(new Home()) : undefined;
  if (shell) throw notForAgents(shell, `\`wilco ${path}\``);
}
