import { expect, test, vi } from 'vitest';
import { StepReader } from '../../src/host/runtimes/acp/steps.ts';
import type { StepUpdate, TurnControl } from '../../src/host/runtimes/runtime.ts';
import { withBlockNotices } from '../../src/host/sandbox/with-sandbox.ts';

/** A turn in a sandbox that takes every line of output for a hidden path. */
function watchTurn() {
  const steps: StepUpdate[] = [];
  const control: TurnControl = {
    signal: new AbortController().signal,
    onStep: (step) => steps.push(step),
    ...{ onProgress: vi.fn(), onUsage: vi.fn(), approve: vi.fn(), ask: vi.fn(), onPlan: vi.fn(), note: vi.fn() },
  };
  const findBlocks = (output: string) =>
    (output.match(/.+/g) ?? []).map((line) => ({ what: `hides ${line}`, flags: null }));
  return {
    control: withBlockNotices(control, { findBlocks }, { name: 'scout', cwd: '/app' }),
    notices: () => steps.filter(({ id }) => id.startsWith('blocked')).map(({ output }) => output),
  };
}

test("a notice quotes a command's output, but never a private step's or a summary's", () => {
  const { control, notices } = watchTurn();
  const reader = new StepReader(control);
  for (const [command, text] of Object.entries({ 'wilco mem get core': '/secret', 'cat /data': '/data' })) {
    const call = { toolCallId: command };
    reader.add({ ...call, sessionUpdate: 'tool_call', title: command, kind: 'execute', rawInput: { command } });
    const content = [{ type: 'content' as const, content: { type: 'text' as const, text } }];
    reader.add({ ...call, sessionUpdate: 'tool_call_update', status: 'completed', content });
  }
  reader.add({
    sessionUpdate: 'compaction_summary_chunk',
    compactionId: '1',
    content: { type: 'text', text: '/sum\n' },
  });
  expect(notices()).toEqual(['The sandbox hides /data.']);
});

test('the notices are the same wherever a stream of output is cut', () => {
  const output = '/first\n/last';
  for (let cut = 0; cut <= output.length; cut++) {
    const { control, notices } = watchTurn();
    control.onStep({ id: 'exec', kind: 'command', output: '', appendOutput: output.slice(0, cut) });
    control.onStep({ id: 'exec', appendOutput: output.slice(cut) });
    control.onStep({ id: 'exec', status: 'done' });
    expect(notices()).toEqual(['The sandbox hides /first.', 'The sandbox hides /last.']);
  }
});
