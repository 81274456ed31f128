import { Argument, type Command } from 'commander';
import { completionScripts, findCompletions } from '../completion.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';

async function complete(
  shell: keyof typeof completionScripts,
  words: string[],
  loadProgram: () => Promise<Command>,
): Promise<void> {
  if (words.length === 0) show({ script: completionScripts[shell] }, ({ script }) => script);
  else show(findCompletions(await loadProgram(), words), (found) => found);
}

export function register(program: Command, loadProgram: () => Promise<Command>): void {
  define(
    program,
    'completions',
    'print a shell completion script',
    'completions bash >> ~/.bashrc',
    'completions zsh >> ~/.zshrc',
    'completions fish > ~/.config/fish/completions/wilco.fish',
  )
    .addArgument(new Argument('<shell>').choices(Object.keys(completionScripts)))
    .argument('[words...]', 'used by the script: the words typed so far, after --')
    .action((shell, words) => complete(shell, words, loadProgram));
}
