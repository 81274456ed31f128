// biome-ignore-all lint/suspicious/noTemplateCurlyInString: MCP files write variables this way
import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readMcpFiles } from '../../src/home/mcp-file/read.ts';
import { writeFiles } from '../runtimes/settings.ts';
import { scratchDir } from '../support/scope.ts';

const ENV = { TOKEN: 'hunter2', EMPTY: '', NESTED: '${TOKEN}' };
const URL = 'https://docs.example/mcp';

function read(content: string | Buffer, name = 'mcp.json') {
  const dir = scratchDir();
  writeFiles(dir, { [name]: '', 'build/index.js': '', '.env': 'A=1\nB="2"' });
  writeFileSync(join(dir, name), content);
  return { dir, ...readMcpFiles([join(dir, name)], ENV) };
}

const fileWith = (entry: unknown, name = 'docs') => JSON.stringify({ mcpServers: { [name]: entry } });
const stdio = (fields: object) => ({ type: 'stdio', command: 'npx', args: [], env: {}, ...fields });
const http = (fields: object = {}) => ({ type: 'http', url: URL, headers: {}, ...fields });

const COMMENTED = '// mine\r\n{"mcpServers": {"docs": {"command": "npx", /* x */ "args": ["é",],},},}\r\n';
test.each([
  ['comments, trailing commas and CRLF', COMMENTED],
  ['a byte order mark', `\ufeff${COMMENTED}`],
  ['UTF-16', Buffer.from(`\ufeff${COMMENTED}`, 'utf16le')],
  ["VS Code's list", '{"inputs": [], "servers": {"docs": {"type": "stdio", "command": "npx", "args": ["é"]}}}'],
  ["VS Code's settings", '{"mcp": {"servers": {"docs": {"command": "npx", "args": ["é"]}}}}'],
  ["a plugin's bare list", '{"docs": {"command": "npx é"}}'],
])('reads a file with %s', (_, content) => {
  expect(read(content)).toMatchObject({ servers: { docs: stdio({ args: ['é'] }) }, warnings: [] });
});

test.each([
  [{ url: URL }, http()],
  [{ httpUrl: URL }, http()],
  [{ serverUrl: 'https://docs.example/sse' }, http({ type: 'sse', url: 'https://docs.example/sse' })],
  [{ type: 'streamable-http', url: URL, disabled: false }, http()],
  [{ type: 'SSE', url: URL }, http({ type: 'sse' })],
  [
    { url: URL, headers: { A: 'Bearer ${env:TOKEN}', B: 'Bearer $TOKEN' } },
    http({ headers: { A: 'Bearer hunter2', B: 'Bearer hunter2' } }),
  ],
  [
    { command: 'npx', args: ['${TOKEN}', '${NONE:-a}', '${EMPTY:-b}', '${NESTED}', '$TOKEN', '~/x', 80] },
    stdio({ args: ['hunter2', 'a', 'b', '${TOKEN}', '$TOKEN', join(homedir(), 'x'), '80'] }),
  ],
  [
    { command: 'npx', envFile: '.env', env: { B: true, C: null, D: 'pa$$word' } },
    stdio({ env: { A: '1', B: 'true', D: 'pa$$word' } }),
  ],
])('reads the server %j', (entry, server) => expect(read(fileWith(entry)).servers).toEqual({ docs: server }));

test('a number stays as it was written', () => {
  const { servers } = read('{"servers": {"a": {"command": "npx", "env": {"ID": 12345678901234567890, "V": 1.10}}}}');
  expect(servers.a).toEqual(stdio({ env: { ID: '12345678901234567890', V: '1.10' } }));
});

test("relative paths start from the file's project", () => {
  const entry = { command: './bin/docs', args: ['build/index.js', '${workspaceFolder}', 'acme/repo', '.'] };
  const { dir, servers } = read(fileWith(entry), '.vscode/mcp.json');
  const args = [join(dir, 'build/index.js'), dir, 'acme/repo', '.'];
  expect(servers.docs).toEqual(stdio({ command: join(dir, 'bin/docs'), args }));
});

test('says what it leaves out', () => {
  const mcpServers = {
    'Brave Search': { command: 'npx', autoApprove: ['search'], disabledTools: [] },
    off: { command: '${UNSET}', disabled: true },
    wilco: { command: '/usr/bin/wilco', args: ['mcp'] },
  };
  const { servers, warnings } = read(JSON.stringify({ mcpServers }));
  expect(servers).toEqual({ 'Brave-Search': stdio({}) });
  expect(warnings.map((it) => it.split('server ')[1])).toEqual([
    '"Brave Search": Wilco ignores "autoApprove".',
    '"off": it is disabled, so it is left out.',
    `"wilco": it is left out, since every agent has Wilco's tools already.`,
  ]);
});

test.each(['wilco', 'WILCO', ' wilco ', 'wilco.', '_wilco', 'wilco_send', 'wilco__x'])(
  'refuses the name %j',
  (name) => {
    expect(() => read(fileWith({ command: 'npx' }, name))).toThrow("would pass for Wilco's own");
  },
);

test.each([
  [{ command: 'npx', url: URL }, 'both "command" and "url"'],
  [{ args: [] }, 'neither'],
  ['npx', 'must be an object'],
  [{ type: 'ws', url: URL }, '"ws" is not supported'],
  [{ type: 'stdio', url: URL }, 'does not go with "url"'],
  [{ url: URL, headers: { A: 'Bearer\u00a0abc' } }, 'the header "A" has a character'],
  [{ url: 'docs.example' }, 'not a valid http'],
  [{ command: 'npx', args: '-y docs' }, 'args: must be a list'],
  [{ command: 'npx', env: { A: {} } }, 'env.A: must be a text'],
  [{ command: 'npx', env: { A: '${UNSET}' } }, 'UNSET is not set'],
  [{ command: 'npx', env: { A: '${input:key}' } }, 'cannot fill in ${input:key}'],
  [{ command: 'npx', excludeTools: ['drop'] }, '"excludeTools"'],
  [{ command: 'sh -c "x"' }, 'must be one program'],
])('refuses the server %j', (entry, cause) => {
  expect(() => read(fileWith(entry))).toThrow(/mcp\.json, server "docs": /);
  expect(() => read(fileWith(entry))).toThrow(cause);
});

test.each([
  ['', 'lists no MCP servers'],
  ['{"name": "app"}', 'lists no MCP servers'],
  ['{\n"mcpServers": {"a": 1 "b": 2}}', 'line 2 is not valid JSON (comma expected)'],
  ['{"mcpServers": {"a": {},\n"a": {}}}', 'line 2 repeats "a"'],
  ['{"mcpServers": {"a": {}}, "servers": {"b": {}}}', 'it has both'],
])('refuses the file %j', (content, cause) => expect(() => read(content)).toThrow(cause));
