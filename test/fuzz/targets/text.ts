// What members type, as the relay and the clients read it.
import assert from 'node:assert/strict';
import { pathsOverlap } from '../../../src/policy/file-leases.ts';
import { threadCommandIn } from '../../../src/protocol/control.ts';
import { byteLength } from '../../../src/protocol/event.ts';
import { fileName, mediaType, nameOnDisk } from '../../../src/protocol/files.ts';
import { handleSchema, toHandle } from '../../../src/protocol/handles.ts';
import { limits } from '../../../src/protocol/limits.ts';
import { formatLink, parseLink } from '../../../src/protocol/links.ts';
import { findAtWordPairs, parseMentions } from '../../../src/protocol/mentions.ts';
import { parseRecoveryCode } from '../../../src/protocol/recovery-code.ts';
import { roomName } from '../../../src/protocol/terminal-chats.ts';
import { MAX_DURATION_MS, parseDuration } from '../../../src/protocol/time.ts';
import { searchWords } from '../../../src/store/log-entry.ts';
import { type Target, unlessRefused, words } from '../target.ts';

/** For what is pasted into a terminal or a form, and has no limit of its own. */
const PASTED = 100_000;

export const textTargets: Target[] = [
  {
    name: 'mentions',
    limit: limits.contentBytes,
    samples: ['@Ada Lee, see `@bo`\n> @cy\n- ```js\n@di\n```\nhttps://x.example/@e _@f.g_ !cancel'],
    pieces: [...words('@ a @a ` ``` ~~~ > - _ . 1 1. \\ / http:// nostr: nostr:npub1 ! * ('), '- '],
    check(text) {
      const found = parseMentions(text).words;
      assert.equal(new Set(found).size, found.length);
      for (const word of found.slice(0, 5)) assert(text.toLowerCase().includes(`@${word}`));
      assert.deepEqual(parseMentions(text.replace(/^/gm, '> ')).words, []);
      findAtWordPairs(text);
      if (threadCommandIn(text)) assert(text.includes('!'));
    },
  },
  {
    name: 'search',
    limit: limits.contentBytes,
    samples: ['Déploy "the app" OR NOT x* -y (京都) 오류가 getUserProfile'],
    pieces: words(`a 1 " ' * - : ( ^ & | NEAR é ß ﬁ 京 カ 가 Σ ㎒`),
    check(text) {
      // Each word goes between quotes into the database's own query language.
      assert(searchWords(text).every((word) => /^[\p{L}\p{N}\p{M}]{1,64}$/u.test(word)));
    },
  },
  {
    name: 'link',
    limit: PASTED,
    samples: ['<https://chat.example/w/invite/abc123>.', '"http://localhost:7447/sign-in/abc?x=1#def"%22'],
    pieces: words('http:// https://a /invite/ /sign-in/ / # ? % %20 %23 . ) a 1'),
    check(text) {
      const link = unlessRefused(() => parseLink(text));
      if (link) assert(link.code !== '' && !/\s/.test(formatLink(link.url, link.type, link.code)));
    },
  },
  {
    name: 'recovery-code',
    limit: PASTED,
    samples: ['My code: WILCO-7Q2M-0000-OOIL-ABCD-EFGH-JKMN-PQRS-TVWX.'],
    pieces: words('WILCO wilco- - – 7Q2M 0 O I U Z ß'),
    // The checksum has 16 bits, so a generated code is not expected to pass, but may.
    check: (text) => void unlessRefused(() => parseRecoveryCode(text)),
  },
  {
    name: 'duration',
    limit: 1000,
    samples: ['1h30m', '2.5 days', '90s'],
    pieces: words('0 1 9 . - e s ms m min h d days'),
    check(text) {
      const ms = unlessRefused(() => parseDuration(text)) ?? 1;
      assert(Number.isInteger(ms) && ms >= 1 && ms <= MAX_DURATION_MS);
    },
  },
  {
    name: 'names',
    limit: limits.tagValueLength,
    samples: ['../.env.example', '-rf.txt', 'Zoë O’Neil', 'repo: wilco', 'text/plain; charset=utf-8'],
    pieces: words('a . .. / \\ - _ : ; # .md .example'),
    check(text) {
      assert(handleSchema.safeParse(toHandle(text, 'name')).success);
      for (const name of [fileName(text), nameOnDisk(text)])
        assert(byteLength(name) <= 255 && !/[/\\\0]|^\.*$/.test(name), name);
      assert.match(mediaType(text), /^[\w.+-]+\/[\w.+-]+$/);
      unlessRefused(() => roomName(text));
    },
  },
  {
    name: 'glob',
    limit: 300,
    samples: ['src/**/*.t?'],
    pieces: words('a b * ** ? / **/ */ a* .'),
    check(text) {
      const other = `${text.slice(text.length / 2)}${text.slice(0, text.length / 2)}!`;
      assert(pathsOverlap(text, text) && pathsOverlap(text, '**'));
      assert.equal(pathsOverlap(text, other), pathsOverlap(other, text));
    },
  },
];
