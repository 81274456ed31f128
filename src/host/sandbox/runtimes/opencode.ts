import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  openCodeFolder,
  openCodePermission,
  projectFolders,
  readOpenCodeSettings,
} from '../../runtimes/opencode-rules.ts';
import { findTexts, omit, tableOf, textsOf } from '../../runtimes/settings-files.ts';
import { providerOfModel, providersNamed } from '../providers.ts';
import { copiesOf, resolveSetting, type SandboxedRuntime, sharedSkills } from './runtime.ts';

const FOLDER = '.config/opencode';
const COPIED = ['AGENTS.md', ...['agent', 'command', 'mode', 'skill'].flatMap((name) => [name, `${name}s`])];

/** At each start OpenCode installs the package for plugins from npm, unless these say that it has. No plugin is copied. */
const NOTHING_TO_INSTALL = {
  [`${FOLDER}/node_modules/.keep`]: '',
  [`${FOLDER}/package-lock.json`]: JSON.stringify({
    packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } },
  }),
};

/** OpenCode writes this file in each `.opencode` folder that lacks it, and does not start if the folder is read-only. */
const ignoreFiles = (cwd: string): Record<string, string> =>
  Object.fromEntries(
    projectFolders(cwd)
      .filter((folder) => folder === cwd || existsSync(join(folder, '.opencode')))
      .map((folder) => [join(folder, '.opencode', '.gitignore'), '.gitignore\n']),
  );

export const opencode: SandboxedRuntime = {
  folderVariables: ['OPENCODE_CONFIG', 'OPENCODE_CONFIG_DIR', 'OPENCODE_CONFIG_CONTENT'],
  login: {
    args: ['auth', 'login'],
    variables: (scratch) => ({ XDG_DATA_HOME: scratch }),
    writtenIn: 'opencode',
    files: ['auth.json'],
    readFrom: { folder: '.local/share/opencode' },
    isByProvider: true,
  },
  setUp({ agent, env, ownerHome, owner }) {
    const folder = openCodeFolder(env);
    const settings = readOpenCodeSettings(env, (path) => owner.text(path));
    const instructions = textsOf(settings.instructions).map((path) => path.replace(/^~(?=\/)/, () => ownerHome));
    const inline = (_: string, path: string): string =>
      JSON.stringify(owner.text(resolveSetting(path, folder, ownerHome))?.trim() ?? '').slice(1, -1);
    const text = JSON.stringify({ ...omit(settings, ['mcp', 'plugin', 'server']), instructions, share: 'disabled' })
      .replace(/\{file:([^}]+)\}/g, inline)
      // In the sandbox `~` is another folder, so a rule names the owner's in full.
      .replace(/(?<=[{,]")(?:~|\$HOME)(?=\/[^"]*":)/g, () => JSON.stringify(ownerHome).slice(1, -1));
    const chosen = textsOf(agent.model ?? settings.model).flatMap(providerOfModel);
    const others = findTexts(settings, /^(small_)?model$/).flatMap(providerOfModel);
    const configured = Object.keys(tableOf(settings.provider));
    const expand = (url: string): string => url.replace(/\{env:(\w+)\}/g, (_, name: string) => env[name] ?? '');
    return {
      providers: [chosen, ...[...others, ...configured].map((name) => [name])].flatMap((it) => providersNamed(it, env)),
      files: { [`${FOLDER}/opencode.json`]: text, ...NOTHING_TO_INSTALL },
      copies: {
        ...copiesOf(folder, FOLDER, COPIED),
        // The catalogue of models, which it would otherwise fetch.
        ...copiesOf(env.XDG_CACHE_HOME || join(ownerHome, '.cache'), '.cache', ['opencode/models.json']),
        ...copiesOf(ownerHome, '', ['.claude/CLAUDE.md', '.claude/skills']),
        ...sharedSkills(ownerHome),
      },
      namedVariables: [
        ...[...text.matchAll(/\{env:(\w+)\}/g)].flatMap(([, name]) => name ?? []),
        ...Object.values(tableOf(settings.provider)).flatMap((provider) => textsOf(tableOf(provider).env)),
      ],
      variables: {
        OPENCODE_PERMISSION: openCodePermission(agent, env, (path) => owner.untrustedText(path)),
        OPENCODE_DISABLE_AUTOUPDATE: '1',
        OPENCODE_DISABLE_MODELS_FETCH: '1',
        OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      },
      baseUrls: findTexts(settings.provider, /^(baseURL|api|endpoint)$/).map(expand),
      refusedHosts: ['models.dev', 'models.opencode.ai'],
      readable: instructions.filter((path) => path.startsWith('/')),
      checkoutFiles: ignoreFiles(agent.cwd),
      hasKey: findTexts(settings.provider, /^apiKey$/).length > 0,
    };
  },
};
