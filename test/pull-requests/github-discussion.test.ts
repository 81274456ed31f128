import { expect, test } from 'vitest';
import { visibleText } from '../../src/host/pull-requests/github/visible-text.ts';
import { MINUTE } from '../../src/protocol/time.ts';
import { paged, problemOf, startApi, withETag } from './github-support.ts';

let lastId = 0;
function post(login: string | null, body: string, more: object = {}) {
  const id = ++lastId;
  const time = new Date(id * 1000).toISOString();
  const user = login && { login, type: login.endsWith('[bot]') ? 'Bot' : 'User' };
  return { id, user, body, author_association: 'MEMBER', created_at: time, submitted_at: time, ...more };
}
const review = (login: string | null, state: string, body = '') => post(login, body, { state });
const onLine = (body: string, more: object) => post('grace', body, { path: 'src/a.ts', ...more });
const permissionOf = (login: string) => `/collaborators/${login}/permission`;

async function startDiscussion() {
  const [reviews, onLines, comments] = [[], [], []] as [object[], object[], object[]];
  const access: Record<string, string> = { ada: 'admin', grace: 'write', rita: 'read' };
  const api = await startApi({
    '/pulls/1/reviews': paged(reviews),
    '/pulls/1/comments': paged(onLines),
    '/issues/1/comments': paged(comments),
  });
  for (const login of Object.keys(access))
    api.routes[permissionOf(login)] = (asked) => withETag(asked, { permission: access[login] });
  const read = () => api.forge().readDiscussion(1);
  const readTexts = async () => (await read()).comments.map(({ text }) => text);
  return { ...api, reviews, onLines, comments, access, read, readTexts };
}

test('only people with write access are heard, oldest first', async () => {
  const { reviews, onLines, comments, read } = await startDiscussion();
  comments.push(post('ada', 'First', { id: 7 }), post('rita', 'Reader'), post('sam', 'Unknown'), post(null, 'Deleted'));
  onLines.push(onLine('Second', { id: 7, line: 3 }));
  reviews.push({ ...review('grace', 'COMMENTED', 'Third'), id: 7 }, review('grace', 'APPROVED', 'Fine'));
  reviews.push(review('rita', 'CHANGES_REQUESTED'), review('lint[bot]', 'CHANGES_REQUESTED', 'Bot'));
  comments.push(post('grace', '<!-- Nothing to see -->'));
  expect(await read()).toEqual({
    review: 'approved',
    ignoredComments: 3,
    comments: [
      { id: 'comment-7', author: 'ada', place: null, hunk: null, text: 'First' },
      { id: 'line-7', author: 'grace', place: 'src/a.ts:3', hunk: null, text: 'Second' },
      { id: 'review-7', author: 'grace', place: null, hunk: null, text: 'Third' },
    ],
  });
});

test("each person's last verdict counts", async () => {
  const { reviews, read } = await startDiscussion();
  for (const [login, state, verdict] of [
    ['ada', 'COMMENTED', null],
    ['grace', 'CHANGES_REQUESTED', 'changes_requested'],
    ['ada', 'APPROVED', 'changes_requested'],
    ['grace', 'COMMENTED', 'changes_requested'],
    ['grace', 'PENDING', 'changes_requested'],
    ['grace', 'APPROVED', 'approved'],
    ['grace', 'DISMISSED', 'approved'],
    ['ada', 'DISMISSED', null],
  ] as const) {
    reviews.push(review(login, state));
    expect((await read()).review, `${login} ${state}`).toBe(verdict);
  }
});

test('a draft is heard once its review is submitted, and in that order', async () => {
  const { reviews, onLines, comments, readTexts } = await startDiscussion();
  const draft = { ...review('grace', 'PENDING', 'Summary'), submitted_at: undefined };
  reviews.push(draft);
  onLines.push(onLine('Draft', { pull_request_review_id: draft.id }));
  comments.push(post('ada', 'Meanwhile'));
  expect(await readTexts()).toEqual(['Meanwhile']);
  Object.assign(draft, { state: 'CHANGES_REQUESTED', submitted_at: '2030-01-01T00:00:00Z' });
  expect(await readTexts()).toEqual(['Meanwhile', 'Summary', 'Draft']);
});

test('a comment has its file, its lines and the end of its hunk', async () => {
  const { onLines, read } = await startDiscussion();
  const lines = Array.from({ length: 30 }, (_, n) => `+line ${n}`);
  onLines.push(
    onLine('Range', { start_line: 10, line: 12, original_line: 2, diff_hunk: lines.join('\r\n') }),
    onLine('Outdated', { line: null, original_start_line: 4, original_line: 5 }),
    onLine('File', { line: 1, subject_type: 'file', path: 'odd\nname' }),
  );
  const { comments } = await read();
  expect(comments.map(({ place }) => place)).toEqual(['src/a.ts:10-12', 'src/a.ts:4-5', 'odd name']);
  expect(comments[0]?.hunk).toBe(lines.slice(-8).join('\n'));
});

test.each([403, 500])('a look-up that fails with %i gives no access and loses no comment', async (status) => {
  const { comments, routes, read, readTexts } = await startDiscussion();
  comments.push(post('hal', 'Please'));
  routes[permissionOf('hal')] = { status };
  expect((await problemOf(read())).code).toBe(status === 403 ? 'access' : 'outage');
  routes[permissionOf('hal')] = { body: { permission: 'write' } };
  expect(await readTexts()).toEqual(['Please']);
});

test('access that is taken away ends at once, and access that is given is seen soon', async () => {
  const { comments, access, clock, readTexts, takeStatuses } = await startDiscussion();
  comments.push(post('grace', 'One'), post('grace', 'Two'), post('rita', 'Three'));
  await readTexts();
  takeStatuses();
  expect(await readTexts()).toEqual(['One', 'Two']);
  expect(takeStatuses()).toEqual([304, 304, 304, 304]);
  Object.assign(access, { grace: 'read', rita: 'write' });
  expect(await readTexts()).toEqual([]);
  clock.advance(5 * MINUTE);
  expect(await readTexts()).toEqual(['Three']);
});

test('a crowd of strangers costs few requests, and hides no one', async () => {
  const { comments, clock, read, readTexts, takeStatuses } = await startDiscussion();
  const outside = { author_association: 'NONE' };
  comments.push(post('grace', 'Member'), post('ada', 'Private member', outside));
  for (let n = 0; n < 120; n++) comments.push(post(`stranger-${n}`, 'Me too', outside));
  expect(await read()).toMatchObject({ ignoredComments: 121, comments: [{ text: 'Member' }] });
  expect(takeStatuses('stranger')).toHaveLength(20);
  clock.advance(MINUTE);
  await read();
  expect(takeStatuses('stranger')).toHaveLength(5);

  for (let polls = 0; polls < 5; polls++) {
    clock.advance(4 * MINUTE);
    await read();
  }
  expect(takeStatuses('stranger')).toHaveLength(95);
  expect(await readTexts()).toEqual(['Member', 'Private member']);
  expect(new Set(takeStatuses())).toEqual(new Set([304]));
});

test.each([
  ['a <!-- hidden\r\nstill --> b\r\nc', 'a  b\nc'],
  ['a\n> <!-- never closed\nb', 'a\n>'],
  ['write <!-- to begin one', 'write <!-- to begin one'],
  ['a\n\n[//]: # (hidden)', 'a'],
  ['\ufeffa\u200b\u202e\u{e0041}\ufe0f\x1b b\u2028c', 'a b\nc'],
  ['use `<!-- x -->` <!-- hidden -->', 'use `<!-- x -->`'],
  ['\\`<!-- hidden -->`', '\\``'],
  ['```suggestion\n<!-- x -->\n```\n<!-- hidden -->', '```suggestion\n<!-- x -->\n```'],
  ['<!--\n```\nhidden\n```\n-->a', 'a'],
])('a reader of %j sees %j', (markdown, text) => expect(visibleText(markdown)).toBe(text));
