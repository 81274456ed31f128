import { join } from 'node:path';
import { quote, SHELL } from '../../runtimes/process/shell.ts';
import { findTexts, omit, tableOf, textsOf } from '../../runtimes/settings-files.ts';
import { providerOfModel, providersNamed } from '../providers.ts';
import { copiesOf, type SandboxedRuntime, sharedSkills } from './runtime.ts';

const FOLDER = '.pi/agent';
const INSTRUCTIONS = ['AGENTS.md', 'AGENTS.override.md', 'CLAUDE.md', 'SYSTEM.md', 'APPEND_SYSTEM.md'];
/** The adapter asks npm for Pi's newest version in each session. So it runs offline, and starts Pi through this script. */
const STARTER = '.pi/start-pi';

export const pi: SandboxedRuntime = {
  folderVariables: ['PI_CODING_AGENT_DIR', 'PI_CODING_AGENT_SESSION_DIR'],
  login: {
    args: ['--terminal-login'],
    variables: (scratch) => ({ PI_CODING_AGENT_DIR: scratch }),
    writtenIn: '',
    files: ['auth.json'],
    readFrom: { folder: FOLDER },
    isByProvider: true,
  },
  setUp({ agent, env, ownerHome, agentHome, owner }) {
    const folder = env.PI_CODING_AGENT_DIR || join(ownerHome, FOLDER);
    const settings = owner.settings(join(folder, 'settings.json'));
    const providers = tableOf(owner.settings(join(folder, 'models.json')).providers);
    const names = [...providerOfModel(agent.model ?? ''), ...textsOf(settings.defaultProvider)].slice(0, 1);
    const keys = findTexts(providers, /^apiKey$/);
    const program = agent.env.PI_ACP_PI_COMMAND ?? 'pi';
    return {
      providers: providersNamed(names, env),
      files: {
        [`${FOLDER}/settings.json`]: JSON.stringify(omit(settings, ['packages', 'extensions', 'sessionDir'])),
        [STARTER]: `#!${SHELL}\nunset npm_config_offline\nexec ${quote(program)} "$@"\n`,
      },
      copies: {
        ...copiesOf(folder, FOLDER, ['models.json', ...INSTRUCTIONS, 'prompts', 'skills']),
        ...sharedSkills(ownerHome),
      },
      // A key may be a variable's name, with or without `$`.
      namedVariables: keys.flatMap((key) => /^\$?\{?(\w+)\}?$/.exec(key)?.[1] ?? []),
      variables: { PI_OFFLINE: '1', npm_config_offline: 'true', PI_ACP_PI_COMMAND: join(agentHome, STARTER) },
      baseUrls: findTexts(providers, /^baseUrl$/),
      refusedHosts: ['pi.dev'],
      hasKey: keys.length > 0,
    };
  },
};
