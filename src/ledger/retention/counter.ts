// Adds up what retention deletes.
import { isOpen } from '../../protocol/delivery.ts';
import type { Tally } from '../../protocol/retention.ts';
import type { Removal } from './plan.ts';
import type { FileReference } from './threads.ts';

const nothing = (): Tally['files'] => ({ count: 0, bytes: 0 });

export class RemovalCounter {
  readonly tally: Tally = {
    messages: nothing(),
    files: nothing(),
    steps: nothing(),
    patches: nothing(),
    threads: 0,
    unseenMentions: 0,
  };
  /** For files that several messages have: how many of those are left. */
  readonly #referencesLeft = new Map<string, number>();

  add(removal: Removal): void {
    const { tally } = this;
    if (removal.type === 'steps') this.#count('steps', 1, [removal]);
    else if (removal.type === 'patches') this.#count('patches', 1, this.#release(removal.files));
    else if (removal.type === 'files') {
      const unused = this.#release(removal.files);
      this.#count('files', unused.length, unused);
    } else if (removal.type === 'message') {
      this.#count('messages', 1, [removal]);
      if (removal.isRoot) tally.threads++;
      tally.unseenMentions += removal.deliveries.filter((it) => isOpen(it.state) && it.purpose === 'ask').length;
    }
  }

  #count(kind: 'messages' | 'files' | 'steps' | 'patches', count: number, sizes: Array<{ bytes: number }>): void {
    this.tally[kind].count += count;
    for (const { bytes } of sizes) this.tally[kind].bytes += bytes;
  }

  /** Returns the files that have lost their last reference. */
  #release(files: FileReference[]): FileReference[] {
    return files.filter(({ file, references }) => {
      const left = (this.#referencesLeft.get(file) ?? references) - 1;
      if (left > 0) this.#referencesLeft.set(file, left);
      else this.#referencesLeft.delete(file);
      return left <= 0;
    });
  }
}
