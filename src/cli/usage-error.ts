import type { Command, CommanderError } from 'commander';
import { didYouMean } from '../protocol/did-you-mean.ts';
import { WilcoError } from '../protocol/errors.ts';

/** Converts Commander's error to a `WilcoError`, so that it is reported like any other. */
export function usageError({ code, message }: CommanderError, command: Command): WilcoError {
  const path = command.parent?.parent ? `${command.parent.name()} ${command.name()}` : command.name();
  const help = `See \`wilco ${command.parent ? `${path} ` : ''}--help\`.`;
  if (code === 'commander.help') return new WilcoError('user_error', `A command is missing. ${help}`);

  const [cause = '', suggestion = ''] = message.replace(/^error: /, '').split('\n(Did you mean');
  const sentences = [`${cause.charAt(0).toUpperCase()}${cause.slice(1).replace(/\.$/, '')}.`];
  if (suggestion) sentences.push(`Did you mean${suggestion.slice(0, -1)}`);
  else if (code === 'commander.unknownCommand') {
    const names = command
      .createHelp()
      .visibleCommands(command)
      .map((known) => known.name());
    sentences.push(didYouMean(command.args[0] ?? '', names).trim());
  } else if (code === 'commander.unknownOption' && /[<[]text/.test(command.usage())) {
    sentences.push('Put -- before a text that begins with a dash.');
  }
  return new WilcoError('user_error', [...sentences, help].join(' '));
}

/** The deepest command that the arguments name. */
export function findCommand(command: Command, [word, ...rest]: string[]): Command {
  const named = command.commands.find((candidate) => candidate.name() === word);
  return named ? findCommand(named, rest) : command;
}
