import { shortId } from '../../protocol/explain.ts';

const MAX_WORDS = 6;
const MAX_LENGTH = 40;

/** A branch's name from the first words of its request, such as `wilco/fix-the-login-3fa2b1c4`. */
export function branchNameFor(request: string, task: string): string {
  const text = request.slice(0, 1000).replace(/(@|nostr:|https?:\/\/)\S+/g, ' ');
  const plain = text
    .toLowerCase()
    .normalize('NFKD')
    .replace(/[\p{M}'’]/gu, '');
  const words: string[] = [];
  for (const word of plain.match(/[a-z0-9]+/g)?.slice(0, MAX_WORDS) ?? []) {
    if ([...words, word].join('-').length > MAX_LENGTH) break;
    words.push(word);
  }
  return `wilco/${[...(words.length > 0 ? words : ['task']), shortId(task)].join('-')}`;
}

export function freeName(wanted: string, isTaken: (name: string) => boolean): string {
  for (let number = 1; ; number++) {
    const name = number === 1 ? wanted : `${wanted}-${number}`;
    if (!isTaken(name)) return name;
  }
}
