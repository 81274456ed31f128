// `--mcp` and `--effort` on the real Claude.
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { decideApproval } from '../../src/client/control.ts';
import { describeWith, runtime } from '../support/needs.ts';
import { ROOT } from '../support/programs.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, startWorkspace, untilDelivery } from '../support/workspace.ts';
import { startModel } from './model.ts';
import { claudeVariables, offlineEnv, writeFiles } from './settings.ts';
import { RUNTIME_TIMEOUT_MS } from './terminal.ts';

describeWith(runtime('claude-agent-acp'), 'the real claude-agent-acp', (path) => {
  test("uses its owner's MCP server after an approval, at the chosen effort", async () => {
    const model = await startModel(testScope);
    const { ada } = await startWorkspace({ env: LONG_LEASE });
    const cwd = join(ROOT, 'test/agents');
    const weather = { command: 'node', args: ['weather-mcp.js'], cwd, env: { WEATHER: 'hailstones' } };
    writeFiles(ada.dir, { 'app/README.md': '', 'mcp.json': JSON.stringify({ mcpServers: { weather } }) });
    const variables = Object.entries({ ...claudeVariables(model.url), ...offlineEnv(ada.dir, model.url) }).map(
      (it) => `--env=${it.join('=')}`,
    );
    const added = await ada.run(
      [
        'agents',
        'add',
        'scout',
        '--runtime',
        'claude',
        '--cwd',
        'app',
        '--mcp',
        'mcp.json',
        '--effort',
        'low',
        ...variables,
      ],
      { env: { PATH: [dirname(path), ada.env.PATH].join(delimiter) } },
    );
    expect(added.code, added.stderr).toBe(0);

    model.play({ tool: /weather_*forecast$/, input: {} }, { text: 'Take a hat.' });
    const { id } = await ada.client.send('general', '@scout what is the weather?');
    const look = async () => (await ada.client.call('approvals.list', {}))[0];
    const request = await until('the tool needs approval', look, Boolean, RUNTIME_TIMEOUT_MS);
    expect(request.command).toContain('forecast');
    expect(request.rule).toEqual({ kind: 'tool', pattern: 'mcp__weather__forecast' });
    expect(model.asked.join()).not.toContain('hailstones');
    await decideApproval(ada.client, request, 'approve');
    await untilDelivery(ada.client, id, { state: 'answered' });
    expect(model.asked.join()).toContain('hailstones');
    expect(model.asked[0]).toContain('"effort":"low"');
  });
});
