import { expect, test } from 'vitest';
import { agentSpecSchema } from '../../src/home/agents.ts';
import { maskCommandLine, maskedSettings } from '../../src/home/masked-settings.ts';
import { type AgentChanges, applyAgentChanges, checkRemoteChanges } from '../../src/host/provision/choices.ts';

const specWith = (fields: object) =>
  agentSpecSchema.parse({
    name: 'scout',
    runtime: { type: 'acp', command: 'codex-acp' },
    cwd: '/app',
    env: {},
    respondTo: 'owner',
    parallel: 1,
    ...fields,
  });
const mcpServers = { docs: { type: 'stdio' as const, command: 'docs', args: [], env: {} } };

test.each([
  ['npx -y @upstash/context7-mcp --api-key abc', 'npx -y @upstash/context7-mcp --api-key ***'],
  [
    `'/usr/bin/node' "./bot.js" --port=80 --config=/etc/bot.json`,
    '/usr/bin/node ./bot.js --port=*** --config=/etc/bot.json',
  ],
  ['TOKEN=abc bot swordfish | tee ~/log', 'TOKEN=*** bot *** | tee ~/log'],
  ['mysql -phunter2 --password /slash --token=./dot', 'mysql *** --password *** --token=***'],
  [`curl -H 'Authorization: Bearer a;b' -d a\\;b`, 'curl -H *** -d ***'],
  [`sh -c '/bin/bot --key abc'`, 'sh -c ***'],
  ['bot postgres://ada:abc@db:5432/shop?password=abc', 'bot postgres://***@db:5432/***?***'],
  ['bot postgres://ada:123/abc@db/shop', 'bot postgres://***'],
  ['bot https://a1b2c3d4e5f6g7.example.com/api/abc/sse#abc', 'bot https://***.example.com/api/***/sse#***'],
  ['bot /wJalrXUtnFEMI7MDENG/bPxRfiCY', 'bot ***'],
])('the command line %s is shown as %s', (line, shown) => expect(maskCommandLine(line)).toBe(shown));

test('no part of the settings shows a secret', () => {
  const settings = maskedSettings(
    specWith({
      env: { A: 'hunter2' },
      instructions: 'Be brief. The password is hunter2, see https://ada:hunter2@wiki.example and DB=hunter2',
      mcpServers: {
        local: { type: 'stdio', command: 'docs', args: ['hunter2'], env: { B: 'hunter2' } },
        remote: { type: 'http', url: 'https://docs.example/mcp?key=hunter2', headers: { C: 'hunter2' } },
      },
    }),
  );
  expect(JSON.stringify(settings)).not.toContain('hunter2');
  expect(settings).toMatchObject({
    env: { A: '***' },
    instructions: expect.stringContaining('Be brief.'),
    mcpServers: { remote: { url: 'https://docs.example/mcp?***', headers: { C: '***' } } },
  });
});

test.each([
  ['Use api_key=hunter2 here', 'Use api_key=*** here'],
  ['GITHUB_TOKEN:  hunter2', 'GITHUB_TOKEN:  ***'],
  ['{"apiKey": "hunter two"}', '{"apiKey": ***}'],
  ['**Password:** hunter2', '**Password:** ***'],
  ['See [wiki](https://ada:hunter2@wiki.example/?k=hunter2).', 'See [wiki](https://***@wiki.example/?***).'],
  ['Keep the keys in order: first, then last.', 'Keep the keys in order: first, then last.'],
])('the instructions %s are shown as %s', (instructions, shown) => {
  expect(maskedSettings(specWith({ instructions })).instructions).toBe(shown);
});

const exec = { type: 'exec' as const, command: 'cat' };
const dailyLimit = { costUsd: 5 };

test.each<[Partial<AgentChanges>, string]>([
  [{ runtime: exec, effort: 'high' }, 'no levels of effort'],
  [{ runtime: exec, mcpServers }, 'cannot be given MCP servers'],
  [{ preset: 'pi', mcpServers }, 'Pi cannot be given MCP servers'],
  [{ runtime: exec, dailyLimit }, 'Limit its turns instead'],
  [{ preset: 'codex', dailyLimit }, 'Limit its turns instead'],
  [{ preset: 'claude', profile: 'work' }, 'Hermes profile'],
])('a new agent with %j is refused', (changes, cause) => {
  expect(() => applyAgentChanges({ name: 'scout', ...changes }, { cwd: '.' })).toThrow(cause);
});

test('a limit that was accepted earlier blocks a change only of itself or of the runtime', () => {
  const edit = (preset: string, changes: Partial<AgentChanges>) => () =>
    applyAgentChanges({ name: 'scout', ...changes }, specWith({ preset, dailyLimit }));
  expect(edit('codex', { model: 'large' })()).toMatchObject({ model: 'large', dailyLimit });
  expect(edit('codex', { dailyLimit: { costUsd: 6 } })).toThrow('reports no cost');
  expect(edit('claude', { preset: 'gemini' })).toThrow('reports no cost');
  expect(edit('claude', { runtime: exec })).toThrow('reports no cost');
});

test('MCP servers can be removed from another machine, but not set', () => {
  expect(() => checkRemoteChanges({ name: 'scout', mcpServers })).toThrow("--mcp can be set only on the host's");
  expect(() => checkRemoteChanges({ name: 'scout', mcpServers: {} })).not.toThrow();
});
