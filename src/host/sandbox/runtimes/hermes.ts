// This follows Hermes's manual. It has never been run.
import { basename, dirname, join } from 'node:path';
import { findTexts, omit, pick, tableOf, textsOf } from '../../runtimes/settings-files.ts';
import { providersNamed } from '../providers.ts';
import { copiesOf, type SandboxedRuntime, type SetupContext } from './runtime.ts';

const FOLDER = '.hermes';
/** The owner's programs and tools, the commands that they always allow, and their chat services with the tokens. */
const LEFT_OUT = ['hooks', 'mcp_servers', 'plugins', 'command_allowlist', 'terminal', 'gateway', 'platforms'];

/** Hermes's home, and the profile in it that the agent uses. */
function findFolders({ agent, env, ownerHome, owner }: SetupContext): { root: string; folder: string } {
  const given = env.HERMES_HOME || join(ownerHome, FOLDER);
  if (basename(dirname(given)) === 'profiles') return { root: dirname(dirname(given)), folder: given };
  const active = (agent.profile === null && owner.text(join(given, 'active_profile'))?.trim()) || 'default';
  return { root: given, folder: active === 'default' ? given : join(given, 'profiles', active) };
}

export const hermes: SandboxedRuntime = {
  folderVariables: ['HERMES_HOME'],
  login: {
    args: ['model'],
    // Hermes trusts HERMES_HOME only in a folder named `profiles`.
    variables: (scratch) => ({ HERMES_HOME: join(scratch, 'profiles', 'wilco') }),
    writtenIn: 'profiles/wilco',
    files: ['auth.json', '.env'],
    readFrom: { folder: FOLDER },
    settings: 'config.yaml',
  },
  setUp(context) {
    const { ownerHome, owner, chosenAtLogin } = context;
    const { root, folder } = findFolders(context);
    const settings = omit(
      { ...owner.settings(join(folder, 'config.yaml')), ...pick(chosenAtLogin, /^model$/) },
      LEFT_OUT,
    );
    const settingsVariables = owner.dotenv(join(folder, '.env'));
    const names = textsOf(tableOf(settings.model).provider).filter((name) => name !== 'auto');
    const models = pick(settings, /model|providers|^auxiliary$/);
    return {
      providers: providersNamed(names, { ...context.env, ...settingsVariables }),
      // JSON is YAML too.
      files: { [`${FOLDER}/config.yaml`]: JSON.stringify(settings) },
      copies: copiesOf(folder, FOLDER, ['SOUL.md', 'skills']),
      settingsVariables,
      namedVariables: [
        ...findTexts(models, /key_env$/),
        ...[...JSON.stringify(models).matchAll(/\$\{(\w+)\}/g)].flatMap(([, name]) => name ?? []),
        ...(names.includes('custom') ? ['OPENAI_API_KEY', 'OPENAI_BASE_URL'] : []),
      ],
      baseUrls: findTexts(models, /^base_url$/),
      refusedHosts: ['models.dev', 'hermes-agent.nousresearch.com', 'openrouter.ai'],
      // Its installer puts the program beside the settings, and runs it with a Python from uv.
      readable: [join(root, 'hermes-agent'), join(ownerHome, '.local/share/uv/python')],
      hasKey: findTexts(models, /^api_key$/).some(Boolean),
    };
  },
};
