// What a command from another machine may not do to an agent, given the settings that the agent has on this host.

import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, relative, sep } from 'node:path';
import type { AgentSpec } from '../../home/agents.ts';
import { expandPath, type Home } from '../../home/home.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { findInstallation } from '../sandbox/folders.ts';
import { ownerHomes } from '../sandbox/hidden.ts';
import { isWithin } from '../sandbox/paths.ts';
import { findRepository } from '../worktrees/repository.ts';
import { type AgentChoices, localFlagsIn } from './choices.ts';
import { hermesRoot } from './survey.ts';

/** Every path is real. */
export interface Places {
  ownerHomes: string[];
  /** Wilco's home and its code. */
  wilco: string[];
  /** The folders on the PATH. */
  programs: string[];
}

const SYSTEM_FOLDER =
  /^(s?bin|lib\w*|usr|etc|var|run|boot|dev|proc|sys|nix|gnu|snap|System|Library|Applications|private)$/;
/** The visible folders of a home that hold settings, or that a login puts on the PATH. */
const SETTINGS_FOLDER = /^(bin|snap|Library|Applications)$/i;

const overlaps = (one: string, other: string): boolean => isWithin(one, other) || isWithin(other, one);

/** Why a real path is no place for a project: what an agent wrote there could be run or trusted later. */
export function findProblemWithDirectory(path: string, { ownerHomes, wilco, programs }: Places): string | null {
  const containsHome = (folder: string): boolean => folder === sep || ownerHomes.some((it) => isWithin(folder, it));
  if (containsHome(path)) return 'contains your whole home';
  if (wilco.some((folder) => overlaps(folder, path))) return "holds Wilco's own files";

  const home = ownerHomes.find((it) => isWithin(it, path));
  const names = relative(home ?? sep, path).split(sep);
  const isReserved = (home ? SETTINGS_FOLDER : SYSTEM_FOLDER).test(names[0] ?? '');
  if (isReserved || names.some((name) => name.startsWith('.'))) return 'is a folder for settings or for the system';

  // A program loads code from the installation around its `bin`.
  const installations = programs.map((folder) =>
    basename(folder) === 'bin' && !containsHome(dirname(folder)) ? dirname(folder) : folder,
  );
  const holdsPrograms = installations.some((folder) => !containsHome(folder) && overlaps(folder, path));
  return holdsPrograms ? 'holds programs that are on the PATH' : null;
}

const realPaths = (paths: string[]): string[] =>
  paths.filter((path) => isAbsolute(path) && existsSync(path)).map((path) => realpathSync.native(path));

const findPlaces = (home: Home, { path }: AgentChoices): Places => ({
  ownerHomes: ownerHomes(),
  wilco: realPaths([home.dir, ...findInstallation().code]),
  programs: realPaths([...path, ...(process.env.PATH ?? '').split(delimiter)]),
});

function refuse(problem: string, name: string): never {
  throw new WilcoError(
    'user_error',
    `${problem} To do it anyway, run the command for ${name} on the host's own machine.`,
  );
}

/** `before` is undefined for a new agent. */
export function checkRemoteLimits(home: Home, choices: AgentChoices, before: AgentSpec | undefined): void {
  const { name, preset, profile, worktree } = choices;
  // What the owner gave to a fixed command was not meant for a model.
  const getsModel = before?.runtime.type === 'exec' && preset !== null;
  const inherited = getsModel ? localFlagsIn(choices) : [];
  if (inherited.length > 0)
    refuse(`A model would get the ${inherited.join(' and ')} of ${name}'s --exec command.`, name);

  const isProfilePath = profile !== null && profile !== before?.profile && /^[~.]|\//.test(profile);
  if (isProfilePath && !isWithin(hermesRoot(), expandPath(profile, homedir())))
    refuse(`${profile} is not one of the profiles in ${hermesRoot()}.`, name);

  const cwd = expandPath(choices.cwd, homedir());
  if (cwd === before?.cwd && worktree === before.worktree && !getsModel) return;
  // A directory that is missing is refused later, with its own fix.
  const [real] = realPaths([cwd]);
  if (!real) return;
  // A worktree is a copy of the whole repository.
  const directory = (worktree && findRepository(real)?.root) || real;
  const problem = findProblemWithDirectory(directory, findPlaces(home, choices));
  if (!problem) return;
  const fix = "Choose a project's directory, such as ~/code/app.";
  throw new WilcoError('user_error', `${directory} ${problem}, so ${name} cannot be put there remotely. ${fix}`);
}
