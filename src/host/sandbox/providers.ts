// The hosts and the variables with which each model provider is reached.

export interface Provider {
  hosts: string[];
  /** Which of the owner's variables it uses. */
  variables: RegExp;
}

const usual = (prefix: string, ...hosts: string[]): Provider => ({
  hosts,
  variables: new RegExp(`^(${prefix})_(API_KEY|BASE_URL|API_BASE|HOST)$`),
});

export const anthropic: Provider = {
  hosts: ['api.anthropic.com', 'claude.ai', 'platform.claude.com', 'console.anthropic.com'],
  variables: /^ANTHROPIC_(?!ADMIN)/,
};

export const openAi: Provider = {
  hosts: ['api.openai.com', 'chatgpt.com', 'auth.openai.com'],
  variables: /^OPENAI_(?!ADMIN|WEBHOOK)/,
};

export const google: Provider = {
  hosts: ['generativelanguage.googleapis.com', 'cloudcode-pa.googleapis.com', 'oauth2.googleapis.com'],
  variables: /^(GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|GOOGLE_GEMINI)_(API_KEY|BASE_URL)$|^GOOGLE_CLOUD_PROJECT(_ID)?$/,
};

const isLabel = (text: string | undefined): text is string => /^[a-z\d-]+$/i.test(text ?? '');

export function bedrock(env: NodeJS.ProcessEnv): Provider {
  const region = [env.AWS_REGION, env.AWS_DEFAULT_REGION].find(isLabel) ?? 'us-east-1';
  return {
    hosts: [
      ...['bedrock-runtime', 'bedrock', 'sts'].map((service) => `${service}.${region}.amazonaws.com`),
      `bedrock-mantle.${region}.api.aws`,
    ],
    variables: /^AWS_/,
  };
}

export function vertex(env: NodeJS.ProcessEnv): Provider {
  const variables = /^(CLOUD_ML_REGION$|GCLOUD_PROJECT$|VERTEX_|GOOGLE_(APPLICATION_CREDENTIALS$|CLOUD_|VERTEX_))/;
  const regions = Object.keys(env).filter((name) => variables.test(name) && /REGION|LOCATION/.test(name));
  const regional = regions.map((name) => env[name]).filter(isLabel);
  return {
    hosts: ['aiplatform', 'oauth2', ...regional.map((it) => `${it}-aiplatform`)].map((it) => `${it}.googleapis.com`),
    variables,
  };
}

export function azure(env: NodeJS.ProcessEnv): Provider {
  const resources = [env.AZURE_RESOURCE_NAME, env.AZURE_OPENAI_RESOURCE_NAME, env.ANTHROPIC_FOUNDRY_RESOURCE];
  return {
    hosts: resources.filter(isLabel).flatMap((it) => [`${it}.openai.azure.com`, `${it}.services.ai.azure.com`]),
    variables: /^AZURE_(OPENAI_|API_KEY$|RESOURCE_NAME$)/,
  };
}

/** Each with the names that runtimes know it by. */
const HOSTED: Array<[RegExp, Provider]> = [
  [/^anthropic/, anthropic],
  [/^(openai|chatgpt)/, openAi],
  [/^(google|gemini)/, google],
  [/^openrouter/, usual('OPENROUTER', 'openrouter.ai')],
  [/^opencode/, usual('OPENCODE', 'opencode.ai')],
  [/copilot/, { hosts: ['*.githubcopilot.com'], variables: /^COPILOT_GITHUB_TOKEN$/ }],
  [/deepseek/, usual('DEEPSEEK', 'api.deepseek.com')],
  [/^mistral/, usual('MISTRAL', 'api.mistral.ai')],
  [/^groq/, usual('GROQ', 'api.groq.com')],
  [/^cerebras/, usual('CEREBRAS', 'api.cerebras.ai')],
  [/^xai/, usual('XAI', 'api.x.ai')],
  [/^zai/, usual('ZAI|ZHIPU|GLM', 'api.z.ai')],
  [/^(moonshot|kimi)/, usual('MOONSHOT|KIMI', 'api.moonshot.ai', 'api.kimi.com')],
  [/^minimax/, usual('MINIMAX', 'api.minimax.io')],
  [/^fireworks/, usual('FIREWORKS', 'api.fireworks.ai')],
  [/^together/, usual('TOGETHER', 'api.together.xyz', 'api.together.ai')],
  [/^nous/, usual('NOUS', 'inference-api.nousresearch.com', 'portal.nousresearch.com')],
];

/** A cloud's keys open more than models, and a local port may be another program's, so these count only when named. */
const ONLY_BY_NAME: Array<[RegExp, (env: NodeJS.ProcessEnv) => Provider]> = [
  [/bedrock/, bedrock],
  [/vertex/, vertex],
  [/^azure/, azure],
  [/^ollama.cloud/, () => usual('OLLAMA', 'ollama.com')],
  [/^ollama$/, () => usual('OLLAMA', 'localhost:11434')],
  [/^lm.?studio/, () => usual('LMSTUDIO', 'localhost:1234')],
];

export function findProvider(name: string, env: NodeJS.ProcessEnv): Provider | undefined {
  const isNamed = ([pattern]: [RegExp, unknown]): boolean => pattern.test(name.toLowerCase());
  return ONLY_BY_NAME.find(isNamed)?.[1](env) ?? HOSTED.find(isNamed)?.[1];
}

/** For a runtime that works with any provider. If none is named, it takes one that it has a key or a login for. */
export const providersNamed = (names: string[], env: NodeJS.ProcessEnv): Provider[] =>
  names.length > 0 ? names.flatMap((name) => findProvider(name, env) ?? []) : HOSTED.map(([, provider]) => provider);

/** The first part of `provider/model`. */
export const providerOfModel = (model: string): string[] => /^[^/]+(?=\/)/.exec(model) ?? [];
