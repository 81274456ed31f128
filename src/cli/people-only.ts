import type { Command } from 'commander';
import { findAgentShell, peopleOnlyError } from '../home/agent-shell.ts';
import { Home } from '../home/home.ts';

/**
 * The commands that agents may not run: those that use the home's keys, chats or processes directly, and so bypass the
 * relay's gate, and those that decide approvals, answer questions, manage rules or act on a task's branch.
 */
const PEOPLE_ONLY =
  /^(key|open|login|up|keeper|down|relay|host|service|uninstall|backup|restore|relocate|setup|join|leave|recv|approve|deny|answer|rules|tokens|land|auto-push|discard|check|members reset|retention (set|off|resume)|hosts (pair|confirm|remove)|agents (add|edit|login|remove))\b/;

export const commandPath = (command: Command): string[] =>
  command.parent ? [...commandPath(command.parent), command.name()] : [];

/** Throws if an agent's shell runs a command that would act as the agent's owner. */
export function checkPeopleOnly(command: Command): void {
  const path = commandPath(command).join(' ');
  const shell = PEOPLE_ONLY.test(path) ? findAgentShell(new Home()) : undefined;
  if (shell) throw peopleOnlyError(shell, `\`wilco ${path}\``);
}
