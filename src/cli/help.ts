import type { Command } from 'commander';

/** Puts examples at the top of a command's help. Give each without the leading `wilco`. */
export const addExamples = (command: Command, ...lines: string[]): Command =>
  command.addHelpText('before', `Examples:\n${lines.map((line) => `  wilco ${line}\n`).join('')}`);

/** Adds a command. `usage` is its name and arguments. */
export const define = (parent: Command, usage: string, description: string, ...lines: string[]): Command =>
  addExamples(parent.command(usage).description(description).helpCommand(false), ...lines);
