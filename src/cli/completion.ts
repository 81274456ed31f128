// Shell completions, derived from the command definitions.
import type { Command } from 'commander';

const withParents = (command: Command): Command[] => [command, ...(command.parent ? withParents(command.parent) : [])];

/** `words` are the arguments after `wilco`; the last is still being typed. With no match, a shell offers file names. */
export function findCompletions(program: Command, words: string[]): string[] {
  const [partial = '', ...reversed] = words.toReversed();
  const command = reversed.reduceRight(
    (parent, word) => parent.commands.find((it) => it.name() === word) ?? parent,
    program,
  );
  const help = command.createHelp();
  const options = withParents(command).flatMap((it) => help.visibleOptions(it));
  const awaitsValue = options.find(({ long, required }) => required && long === reversed[0]);

  const names = help.visibleCommands(command).map((it) => it.name());
  const choices = reversed[0] === command.name() ? (command.registeredArguments[0]?.argChoices ?? []) : [];
  const flags = options.flatMap(({ long }) => long ?? []);
  const all = awaitsValue ? (awaitsValue.argChoices ?? []) : partial.startsWith('-') ? flags : [...names, ...choices];
  return [...new Set(all)].filter((word) => word.startsWith(partial));
}

/**
 * Each script calls `wilco` on every Tab, so it never goes stale. It starts with a newline, because it may be appended
 * to a file that does not end in one.
 */
export const completionScripts = {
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
