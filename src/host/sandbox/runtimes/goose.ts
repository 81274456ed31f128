import { join } from 'node:path';
import { findTexts, omit, pick, tableOf, textsOf } from '../../runtimes/settings-files.ts';
import { providersNamed } from '../providers.ts';
import { copiesOf, type SandboxedRuntime, sharedSkills } from './runtime.ts';

const FOLDER = '.config/goose';
const ADDRESS = /_(HOST|BASE_URL|ENDPOINT)$/;
/** The other types of extension are MCP servers. */
const OWN_EXTENSIONS: unknown[] = ['builtin', 'platform'];
/** The sandbox has no keychain. */
const FILE_STORAGE = { GOOSE_DISABLE_KEYRING: '1' };

export const goose: SandboxedRuntime = {
  folderVariables: ['GOOSE_PATH_ROOT'],
  login: {
    args: ['configure'],
    variables: (scratch) => ({ GOOSE_PATH_ROOT: scratch, ...FILE_STORAGE }),
    writtenIn: 'config',
    files: ['secrets.yaml'],
    readFrom: { folder: FOLDER },
    settings: 'config.yaml',
  },
  setUp({ env, ownerHome, owner, chosenAtLogin }) {
    const folder = env.GOOSE_PATH_ROOT
      ? join(env.GOOSE_PATH_ROOT, 'config')
      : join(env.XDG_CONFIG_HOME || join(ownerHome, '.config'), 'goose');
    const settings = { ...owner.settings(join(folder, 'config.yaml')), ...omit(chosenAtLogin, ['extensions']) };
    const extensions = Object.entries(tableOf(settings.extensions)).filter(([, extension]) =>
      OWN_EXTENSIONS.includes(tableOf(extension).type),
    );
    const names = textsOf(env.GOOSE_PROVIDER ?? settings.active_provider ?? settings.GOOSE_PROVIDER);
    const custom = names.map((name) => owner.settings(join(folder, 'custom_providers', `${name}.json`)));
    // JSON is YAML too.
    const text = JSON.stringify({ ...settings, extensions: Object.fromEntries(extensions) });
    return {
      providers: providersNamed(names, { AWS_REGION: textsOf(settings.AWS_REGION)[0], ...env }),
      files: { [`${FOLDER}/config.yaml`]: text },
      copies: {
        ...copiesOf(folder, FOLDER, ['permission.yaml', '.gooseignore', '.goosehints', 'AGENTS.md']),
        ...copiesOf(folder, FOLDER, ['custom_providers', 'prompts', 'recipes', 'skills']),
        ...sharedSkills(ownerHome),
      },
      passes: /^GOOSE_(PROVIDER|MODEL|TEMPERATURE|MAX_TOKENS|MAX_TURNS|CONTEXT_LIMIT)$/,
      namedVariables: findTexts(custom, /^api_key_env$/),
      variables: { ...FILE_STORAGE, GOOSE_TELEMETRY_OFF: '1' },
      baseUrls: [...textsOf(Object.values(pick(settings, ADDRESS))), ...findTexts(custom, /^base_url$/)],
      refusedHosts: ['us.i.posthog.com', 'models.dev'],
    };
  },
};
