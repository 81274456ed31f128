// The updates here have the shapes that the real runtimes send.
import { expect, test } from 'vitest';
import { StepReader } from '../../src/host/runtimes/acp/steps.ts';
import { StepList } from '../../src/host/steps/step-list.ts';

function read(...updates) {
  const list = new StepList();
  const reader = new StepReader({ onStep: (step) => list.update(step), onPlan: (items) => list.setPlan(items) });
  const shown = updates.map((update) => reader.add(update));
  const { steps, progress } = list.changesAfter(0);
  return { steps, plan: progress.plan, shown };
}

const call = (fields) => ({ sessionUpdate: 'tool_call', toolCallId: '1', ...fields });
const update = (fields) => ({ sessionUpdate: 'tool_call_update', toolCallId: '1', ...fields });
const text = (words: string) => ({ type: 'text', text: words });
const content = (words: string) => [{ type: 'content', content: text(words) }];
const terminal = (data: string) => update({ _meta: { terminal_output: { data } } });
const goose = (toolName: string, extensionName = 'developer') => ({ goose: { toolCall: { toolName, extensionName } } });
const rawInput = { command: 'make' };

test.each(
  Object.entries({
    Claude: [
      call({ name: 'Bash', title: 'Terminal', kind: 'execute', rawInput: {}, content: [{ type: 'terminal' }] }),
      update({ title: 'make', rawInput }),
      terminal('one\ntwo\n'),
      update({ status: 'completed', rawOutput: 'one\ntwo' }),
    ],
    Gemini: [
      call({ title: 'make', kind: 'execute', content: content('[current working directory /p]') }),
      update({ status: 'completed', content: content('one\ntwo') }),
    ],
    OpenCode: [
      call({ title: 'bash', kind: 'execute', rawInput: { cwd: '/p' } }),
      update({ title: 'make', rawInput, content: content('one\n') }),
      update({ status: 'completed', title: 'Builds it', content: content('one\ntwo\n') }),
    ],
    Goose: [
      call({ title: 'shell · make', rawInput, _meta: goose('shell') }),
      update({ _meta: { toolNotification: { params: { chunks: [{ output: 'one\n' }, { output: 'two\n' }] } } } }),
      update({ status: 'completed' }),
    ],
    'a runtime with only raw output': [
      call({ title: 'Shell', kind: 'execute', rawInput }),
      update({ status: 'completed', rawOutput: { stdout: 'one', stderr: 'two' } }),
    ],
    'a runtime that sends loose fields, and output after the end': [
      update({ title: 7, kind: 'execute', rawInput, content: 'none', _meta: { terminal_output: 1 } }),
      terminal('one\n'),
      update({ status: 'completed', kind: null }),
      terminal('two\n'),
    ],
  }),
)('a command of %s', (_, updates) => {
  expect(read(...updates).steps).toMatchObject([
    { kind: 'command', title: 'make', input: 'make', output: 'one\ntwo', status: 'done', isPrivate: false },
  ]);
});

test('an exit code fails a command, whatever its status says', () => {
  const ended = update({ status: 'completed', content: content('oops'), rawOutput: { metadata: { exit: 3 } } });
  expect(read(call({ kind: 'execute', rawInput }), ended).steps).toMatchObject([
    { status: 'failed', output: 'oops\n[exit code 3]' },
  ]);
});

test('an edit has a diff, and content that is not text is named', () => {
  const image = { type: 'content', content: { type: 'image', mimeType: 'image/png', data: 'AAAA' } };
  const { steps } = read(
    call({ title: 'Edit', kind: 'edit', content: [{ type: 'diff', path: 'a', oldText: 'x', newText: 'y' }, image] }),
    call({ toolCallId: '2', title: 'write · b', rawInput: { path: 'b', content: 'z\n' }, _meta: goose('write') }),
  );
  expect(steps).toMatchObject([
    { diff: { text: '@@ a\n-x\n+y' }, output: '[image: image/png]' },
    { kind: 'edit', diff: { text: '@@ b\n+z' }, input: '' },
  ]);
});

test.each([
  [true, { name: 'mcp__wilco__memory_get' }],
  [true, { title: 'wilco_read' }],
  [true, { name: 'AskUserQuestion', status: 'failed' }],
  [true, { kind: 'switch_mode', title: 'Ready to code?' }],
  [true, { title: 'mcp.wilco.read', kind: 'execute', rawInput: { server: 'wilco' } }],
  [true, { title: 'read (wilco MCP Server)' }],
  [true, { title: 'Read', _meta: goose('read', 'wilco') }],
  [true, { kind: 'execute', title: 'cd x && ~/.wilco/bin/wilco mem get core' }],
  [true, { kind: 'execute', rawInput: { command: 'echo "$(wilco --json inbox)"' } }],
  [false, { kind: 'execute', rawInput: { command: 'cd ~/code/wilco && npm test' } }],
])('isPrivate is %s for %j', (isPrivate, fields) => {
  expect(read(call(fields), update({ status: 'completed' })).steps).toMatchObject([{ isPrivate }]);
});

test('plans come from plan updates and from to-do tools, which are no steps', () => {
  const entries = [{ content: 'Fix', status: 'in_progress' }];
  const plan = [{ text: 'Fix', status: 'in_progress' }];
  const items = { sessionUpdate: 'plan_update', plan: { type: 'items', planId: 'p', entries } };
  expect(read({ sessionUpdate: 'plan', entries }).plan).toEqual(plan);
  expect(read(items).plan).toEqual(plan);
  expect(read(items, { sessionUpdate: 'plan_removed', planId: 'p' }).plan).toEqual([]);
  expect(
    read(call({ title: 'todowrite' }), update({ rawInput: { todos: entries } }), update({ title: '1 todos' })),
  ).toMatchObject({ plan, steps: [] });
  expect(read(call({ rawInput: { content: '- [x] One\n- [ ] Two' }, _meta: goose('todo_write') })).plan).toEqual([
    { text: 'One', status: 'completed' },
    { text: 'Two', status: 'pending' },
  ]);
});

test('thoughts, notices, compaction and subagents are steps, and other updates are left to the caller', () => {
  const thought = (words: string) => ({ sessionUpdate: 'agent_thought_chunk', content: text(words) });
  const { steps, shown } = read(
    thought('Let me '),
    thought('think.'),
    { sessionUpdate: 'agent_message_chunk', content: text('Hello') },
    thought('Again.'),
    { sessionUpdate: 'notice', severity: 'error', title: 'Overloaded' },
    { sessionUpdate: 'compaction_update', compactionId: 'c', status: 'in_progress' },
    { sessionUpdate: 'compaction_summary_chunk', compactionId: 'c', content: text('So far') },
    { sessionUpdate: 'subagent_update', sessionId: 's', title: 'Explore', state: { state: 'idle' } },
    { sessionUpdate: 'something_new' },
  );
  expect(steps).toMatchObject([
    { kind: 'thought', title: 'Let me think.' },
    { kind: 'thought', title: 'Again.' },
    { kind: 'notice', title: 'Overloaded', status: 'failed' },
    { kind: 'notice', status: 'running', output: 'So far' },
    { kind: 'subagent', title: 'Explore', status: 'done' },
  ]);
  expect(shown).toEqual([true, true, false, true, true, true, true, true, false]);
});
