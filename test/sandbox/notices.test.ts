import { expect, test, vi } from 'vitest';
import { StepReader } from '../../src/host/runtimes/acp/steps.ts';
import type { StepUpdate, TurnControl } from '../../src/host/runtimes/runtime.ts';
import { withBlockNotices } from '../../src/host/sandbox/with-sandbox.ts';

test("a notice quotes a command's output, but never a private step's or a summary's", () => {
  const steps: StepUpdate[] = [];
  const control: TurnControl = {
    signal: new AbortController().signal,
    onStep: (step) => steps.push(step),
    ...{ onProgress: vi.fn(), onUsage: vi.fn(), approve: vi.fn(), ask: vi.fn(), onPlan: vi.fn(), note: vi.fn() },
  };
  const sandbox = { findBlocks: (output: string) => [{ what: `hides ${output.trim()}`, flags: null }] };
  const reader = new StepReader(withBlockNotices(control, sandbox, { name: 'scout', cwd: '/app' }));
  for (const [command, text] of Object.entries({ 'wilco mem get core': '/secret', 'cat /data': '/data' })) {
    const call = { toolCallId: command };
    reader.add({ ...call, sessionUpdate: 'tool_call', title: command, kind: 'execute', rawInput: { command } });
    const content = [{ type: 'content' as const, content: { type: 'text' as const, text } }];
    reader.add({ ...call, sessionUpdate: 'tool_call_update', status: 'completed', content });
  }
  reader.add({ sessionUpdate: 'compaction_summary_chunk', compactionId: '1', content: { type: 'text', text: '/sum' } });
  const notices = steps.filter(({ id }) => id.startsWith('blocked'));
  expect(notices.map(({ output }) => output)).toEqual(['The sandbox hides /data.']);
});
