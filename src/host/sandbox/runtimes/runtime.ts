// What Wilco must know about a runtime to run it in a sandbox.
import { join, resolve } from 'node:path';
import type { AgentSpec } from '../../../home/agents.ts';
import type { Table } from '../../runtimes/settings-files.ts';
import type { OwnerFiles } from '../owner-files.ts';
import type { Provider } from '../providers.ts';

export interface SetupContext {
  agent: AgentSpec;
  /** The host's variables, and the agent's over them. */
  env: NodeJS.ProcessEnv;
  ownerHome: string;
  agentHome: string;
  owner: OwnerFiles;
  /** The settings that `agents login` wrote, for a runtime whose login also chooses the provider. */
  chosenAtLogin: Table;
  isLoggedIn: boolean;
}

export interface RuntimeSetup {
  providers: Provider[];
  /** Texts, by their paths in the agent's home. One that starts with `#!` is executable. */
  files: Record<string, string>;
  /** The owner's files and folders, by their paths in the agent's home. The last are left out first if there are too many. */
  copies: Record<string, string>;
  /** The variables in the owner's settings. */
  settingsVariables?: NodeJS.ProcessEnv;
  /** Which variables it gets, of the host's and of `settingsVariables`, besides its providers'. */
  passes?: RegExp;
  /** The variables that the owner's settings refer to. */
  namedVariables?: string[];
  /** Set whatever the owner has. */
  variables?: NodeJS.ProcessEnv;
  baseUrls?: string[];
  /** The hosts of its telemetry, updates and catalogues, which are refused without a question. */
  refusedHosts?: string[];
  /** Opened for reading, if they exist. */
  readable?: string[];
  /** The texts of the files that it must find in the checkout's read-only folders, by their full paths. */
  checkoutFiles?: Record<string, string>;
  /** The paths that the owner denies in the runtime's own sandbox, which cannot start within Wilco's. */
  unprotectedPaths?: string[];
  /** Whether the settings themselves give it a key. */
  hasKey?: boolean;
  /** What the owner should know about settings that may not work in the sandbox. */
  warnings?: string[];
}

export interface LoginMethod {
  /** For the preset's program. */
  args: string[];
  /** The variables that make it log in under `scratch`, and leave the owner's own login alone. */
  variables(scratch: string): NodeJS.ProcessEnv;
  /** Where it then leaves its files, below `scratch`. */
  writtenIn: string;
  files: string[];
  /** Where it looks for them: a folder of its home, or the folder that a variable names. */
  readFrom: { folder: string } | { variable: string };
  /** Each file is a JSON object with an entry for each provider, so a login adds to the earlier ones. */
  isByProvider?: boolean;
  /** The file of settings in which it records the provider. */
  settings?: string;
}

export interface SandboxedRuntime {
  /** The variables that move its folders. In the sandbox they would lead out of the agent's home. */
  folderVariables: string[];
  login: LoginMethod;
  setUp(context: SetupContext): RuntimeSetup;
}

export const isOn = (value: string | undefined): boolean => /^(1|true|yes|on)$/i.test(value ?? '');

export const copiesOf = (from: string, to: string, names: string[]): Record<string, string> =>
  Object.fromEntries(names.map((name) => [join(to, name), join(from, name)]));

/** Several runtimes read skills from here. */
export const sharedSkills = (ownerHome: string): Record<string, string> => copiesOf(ownerHome, '', ['.agents/skills']);

/** A path in a settings file in `folder`. */
export const resolveSetting = (path: string, folder: string, ownerHome: string): string =>
  resolve(
    folder,
    path.replace(/^~(?=\/)/, () => ownerHome),
  );
