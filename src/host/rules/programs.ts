// The commands for which more words would mean much more than the owner agreed to.
import { basename } from 'node:path';

const names = (list: string): Set<string> => new Set(list.trim().split(/\s+/));

/** Wherever their words end, further words can be a command or code. */
const WRAPPERS = names(`
  . alias at awk builtin busybox bwrap caffeinate chroot chrt cmd command doas env eval exec expect export find flock
  gawk gdb ionice ltrace mawk nice nix-shell nohup nsenter open osascript parallel pkexec powershell pwsh runuser
  screen script sed setsid source ssh stdbuf strace su sudo systemd-run taskset time timeout tmux trap unshare watch
  xargs xvfb-run`);

/** Their next word names what they run. */
const INTERPRETERS = names(`
  ash bash bunx csh dash fish java julia ksh lua node nodejs npx perl php pnpx pypy python r rscript ruby sh tclsh tcsh
  ts-node tsx uvx zsh`);

/** Their next word is a subcommand. */
const MULTI_TOOLS = names(`
  asdf bun bundle cargo conda deno direnv docker docker-compose dotnet gh git go hatch kubectl mamba micromamba mise nix
  npm pdm pipenv pipx pnpm podman poetry pyenv rbenv rustup uv yarn`);

/** These take options or a target before the command that they run, so no prefix is known to fix that command. */
const CONTAINER_TOOLS = names('conda direnv docker docker-compose kubectl mamba micromamba mise nix podman rustup');
const RUNNING_SUBCOMMANDS = names('run run-script exec x dlx eval shell develop foreach node');
/** Subcommands that have subcommands of their own, or that set what a later command runs. */
const GROUPS = names('bisect compose config container submodule tool workspace workspaces');

/** Each further word is another thing to delete, overwrite or send. */
const DESTRUCTIVE = names(`
  chgrp chmod chown cp curl dd install kill killall ln mv pkill rm rmdir rsync scp shred tee truncate unlink wget`);

/** `/usr/bin/Python3.12` is `python`. */
const programOf = (word: string): string =>
  basename(word)
    .toLowerCase()
    .replace(/(?<=[a-z])[\d.]*(\.exe)?$/, '');

/** Programs that run each other are followed this far. A longer row counts as able to run anything. */
const MAX_WORDS_FOLLOWED = 50;

/** After an option, it is not known which word says what is run. */
const namesWhatRuns = (words: string[]): boolean =>
  !words[0]?.startsWith('-') && !canRunAnything(words.slice(0, MAX_WORDS_FOLLOWED));

function subcommandCanRunAnything(tool: string, words: string[]): boolean {
  const [subcommand, ...rest] = words;
  if (subcommand === undefined || /^[-+]/.test(subcommand) || GROUPS.has(subcommand)) return true;
  if (!RUNNING_SUBCOMMANDS.has(subcommand)) return false;
  return CONTAINER_TOOLS.has(tool) || subcommand === 'eval' || !namesWhatRuns(rest);
}

/** Whether these words leave open which program runs, as a bare shell, interpreter or wrapper does. */
export function canRunAnything([first, ...rest]: string[]): boolean {
  if (first === undefined) return true;
  const program = programOf(first);
  if (MULTI_TOOLS.has(program)) return subcommandCanRunAnything(program, rest);
  if (!INTERPRETERS.has(program)) return WRAPPERS.has(program);
  return !namesWhatRuns(program === 'python' && rest[0] === '-m' ? rest.slice(1) : rest);
}

export const isDestructive = ([first = '']: string[]): boolean => DESTRUCTIVE.has(programOf(first));
