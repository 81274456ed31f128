import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { merge, omit, pick, tableOf, textsOf } from '../../runtimes/settings-files.ts';
import { google, vertex } from '../providers.ts';
import { withImports } from './imports.ts';
import { copiesOf, isOn, resolveSetting, type SandboxedRuntime, sharedSkills } from './runtime.ts';

/** The sandbox has no keychain. */
const FILE_STORAGE = { GEMINI_FORCE_FILE_STORAGE: 'true' };

const OVERRIDES = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  // Gemini's own sandbox cannot start within Wilco's, and in a folder that it does not trust it drops Wilco's tools.
  security: { toolSandboxing: false, folderTrust: { enabled: false } },
};

export const gemini: SandboxedRuntime = {
  folderVariables: ['GEMINI_CLI_HOME'],
  login: {
    args: [],
    variables: (scratch) => ({ GEMINI_CLI_HOME: scratch, ...FILE_STORAGE }),
    writtenIn: '.gemini',
    // A refresh replaces the link until the next start. The shared file stays valid, as Google keeps its refresh token.
    files: ['oauth_creds.json', 'google_accounts.json', 'gemini-credentials.json'],
    readFrom: { folder: '.gemini' },
    settings: 'settings.json',
  },
  setUp(context) {
    const { ownerHome, owner, chosenAtLogin } = context;
    const folder = join(context.env.GEMINI_CLI_HOME || ownerHome, '.gemini');
    const security = pick(chosenAtLogin.security, /^auth$/);
    const settings = merge(owner.settings(join(folder, 'settings.json')), { security });
    const dotenv = [folder, ownerHome].map((it) => join(it, '.env')).find(existsSync);
    const env = { ...(dotenv && owner.dotenv(dotenv)), ...context.env };
    const { selectedType } = tableOf(tableOf(settings.security).auth);
    const usesVertex = selectedType === 'vertex-ai' || isOn(env.GOOGLE_GENAI_USE_VERTEXAI);
    const policyPaths = textsOf(settings.policyPaths).map((path) => resolveSetting(path, folder, ownerHome));
    const kept = {
      ...omit(settings, ['hooks', 'mcpServers', 'telemetry', 'ide']),
      tools: omit(settings.tools, ['allowed', 'sandbox', 'discoveryCommand', 'callCommand']),
      context: omit(settings.context, ['includeDirectories']),
      policyPaths,
    };
    const names = ['GEMINI.md', ...textsOf(tableOf(settings.context).fileName)].filter((it) => /^[^/]+\.\w+$/.test(it));
    const instructions = withImports(context, copiesOf(folder, '.gemini', names));
    return {
      providers: [google, ...(usesVertex ? [vertex(env)] : [])],
      files: { '.gemini/settings.json': JSON.stringify(merge(kept, OVERRIDES)) },
      copies: {
        ...instructions.copies,
        ...copiesOf(folder, '.gemini', ['policies', 'commands', 'agents', 'skills']),
        ...sharedSkills(ownerHome),
      },
      settingsVariables: env,
      passes: /^(GEMINI_MODEL|GOOGLE_GENAI_\w+)$/,
      variables: FILE_STORAGE,
      refusedHosts: ['play.googleapis.com'],
      readable: [...policyPaths, ...instructions.readable],
    };
  },
};
