// What may be typed next, from the commands' own definitions.
import type { Command } from 'commander';

const lineOf = (command: Command): Command[] => [command, ...(command.parent ? lineOf(command.parent) : [])];

/** `words` follow `wilco`, and the last is the one being typed. With no candidate, a shell offers file names. */
export function candidates(program: Command, words: string[]): string[] {
  const [typed = '', ...reversed] = words.toReversed();
  const command = reversed.reduceRight((at, word) => at.commands.find((it) => it.name() === word) ?? at, program);
  const help = command.createHelp();
  const options = lineOf(command).flatMap((it) => help.visibleOptions(it));
  const awaitsValue = options.find(({ long, required }) => required && long === reversed[0]);

  const names = help.visibleCommands(command).map((it) => it.name());
  const choices = reversed[0] === command.name() ? (command.registeredArguments[0]?.argChoices ?? []) : [];
  const flags = options.flatMap(({ long }) => long ?? []);
  const all = awaitsValue ? (awaitsValue.argChoices ?? []) : typed.startsWith('-') ? flags : [...names, ...choices];
  return [...new Set(all)].filter((word) => word.startsWith(typed));
}

/** Each asks the program at every Tab, and so never goes stale. It may be appended to a file with no last newline. */
export const scripts = {
  bash: `
_wilco() { COMPREPLY=($(wilco completions bash -- "\${COMP_WORDS[@]:1:COMP_CWORD}")); }
complete -o default -F _wilco wilco`,
  zsh: `
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
_wilco() { compadd -- $(wilco completions zsh -- "\${(@)words[2,CURRENT]}") || _files }
compdef _wilco wilco`,
  fish: `
function __wilco
  set -l typed (commandline -ct)
  set -l found (wilco completions fish -- (commandline -opc)[2..] "$typed")
  string join \\n -- $found
  set -q found[1]; or __fish_complete_path "$typed"
end
complete -c wilco -f -a '(__wilco)'`,
};
