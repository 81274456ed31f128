// The real command tree with its actions removed, to check whether a command line would parse.
import { type Command, CommanderError } from 'commander';
import { loadProgram } from '../../src/cli/program.ts';

/** A word with capitals stands for a value. */
const isPlaceholder = (word = '') => /[A-Z]/.test(word);

/** Prose may leave out what is required, and its values are only examples. */
function makeParseOnly(command: Command) {
  command.configureOutput({ writeOut: () => undefined, writeErr: () => undefined });
  command.action(() => undefined);
  for (const argument of command.registeredArguments) argument.required = false;
  for (const option of command.options) option.mandatory = false;
  for (const part of [...command.registeredArguments, ...command.options]) {
    const parse = part.argChoices && part.parseArg;
    part.parseArg = (value, earlier) => (parse && !isPlaceholder(value) ? parse(value, earlier) : value);
  }
  // Otherwise a hook would check whether an agent is running these tests.
  Reflect.set(command, '_lifeCycleHooks', {});
  command.commands.forEach(makeParseOnly);
}

const program = await loadProgram();
makeParseOnly(program);

/** The words up to a pipe or a redirection, with a synopsis's brackets dropped and the first of its choices. */
function wordsOf(call: string) {
  const [own] = call.replace(/"[^"]*"|'[^']*'/g, 'TEXT').split(/ (?:[|<>]|>>|&&) /);
  return own
    .replace(/\[SETTINGS\]|[[\]]/g, '')
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => word.split('|')[0]);
}

/** Whether a placeholder stands where a command's name would. */
function hasPlaceholderCommand(command: Command, [word, ...rest]: string[]): boolean {
  const named = command.commands.find((it) => it.name() === word);
  return named ? hasPlaceholderCommand(named, rest) : command.commands.length > 0 && isPlaceholder(word);
}

/** `call` is what follows `wilco`. */
export function findParseError(call: string): string | undefined {
  const words = wordsOf(call);
  try {
    if (!hasPlaceholderCommand(program, words)) program.parse(words, { from: 'user' });
    return undefined;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 || error.code === 'commander.optionMissingArgument' ? undefined : error.message;
  }
}
