import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fileName, fileTags, formatSize, mediaType, readFiles } from '../../src/protocol/files.ts';
import { detectImage } from '../../src/protocol/images.ts';
import { png } from '../support/png.ts';

test.each([
  ['report 2.pdf', 'report 2.pdf'],
  ['../../.ssh/config', 'config'],
  ['C:\\Users\\ada\\log.TXT', 'log.TXT'],
  ['.bashrc', '.bashrc'],
  ['..', 'file'],
  ['--help', '--help'],
  ['a\nb\u202egnp.exe', 'abgnp.exe'],
  ['', 'file'],
  [`${'x'.repeat(300)}.png`, `${'x'.repeat(236)}.png`],
])('the name %j is kept as %j', (given, kept) => expect(fileName(given)).toBe(kept));

test('any name becomes a single valid path segment', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary', size: 'large' }), (given) => {
      expect(fileName(given)).toMatch(/^(?!\.+$)[^/\\\p{C}]+$/u);
      expect(Buffer.byteLength(fileName(given))).toBeLessThan(256);
    }),
  );
});

test('an imeta tag reads back, also as Buzz writes it; a tag for an external link is ignored', () => {
  const file = {
    url: 'http://r/media/x',
    sha256: 'a'.repeat(64),
    size: 3,
    type: 'image/png',
    name: 'a b.png',
    dim: '2x1',
  };
  expect(readFiles({ tags: fileTags([file]) })).toEqual([file]);
  const buzz = ['imeta', 'url http://r/media/ab.png', 'm image/png', `x ${file.sha256}`, 'size 3'];
  expect(readFiles({ tags: [buzz, ['imeta', 'url http://elsewhere/cat.gif']] })).toMatchObject([{ name: 'ab.png' }]);
});

test('media types are normalised and sizes are formatted', () => {
  expect(['Text/Plain; charset=utf-8', 'a/b\nc', ''].map(mediaType)).toEqual([
    'text/plain',
    'application/octet-stream',
    'application/octet-stream',
  ]);
  expect([0, 2048, 25 * 2 ** 20, 25 * 2 ** 20 + 1].map(formatSize)).toEqual(['0 B', '2 KB', '25 MB', '25.1 MB']);
});

test('an image is detected from its bytes', () => {
  expect(detectImage(png(3, 2))).toEqual({ type: 'image/png', width: 3, height: 2 });
  const others = [png(3, 2).subarray(0, 14), Buffer.from('<svg width="1" height="1"/>'), Buffer.from('ffd8', 'hex')];
  expect([...others, Buffer.alloc(0)].map(detectImage)).toEqual([null, null, null, null]);
});
