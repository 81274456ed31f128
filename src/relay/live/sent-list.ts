import { isDeepStrictEqual } from 'node:util';
import type { Items, ListName } from '../../protocol/update-schemas.ts';
import { digestOfList, type ListChange, listRules } from '../../protocol/updates.ts';

/** One list as a member's clients have it. Only what differs from that is sent, so no update is ever empty. */
export class SentList<Name extends ListName> {
  readonly #name: Name;
  readonly #items = new Map<string, Items[Name]>();
  readonly #unsent = new Set<string>();

  constructor(name: Name) {
    this.#name = name;
  }

  get(key: string): Items[Name] | undefined {
    return this.#items.get(key);
  }

  values(): Items[Name][] {
    return [...this.#items.values()];
  }

  /** Undefined removes the item. */
  set(key: string, item: Items[Name] | undefined): void {
    if (isDeepStrictEqual(this.#items.get(key), item)) return;
    if (item) this.#items.set(key, item);
    else this.#items.delete(key);
    this.#unsent.add(key);
  }

  removeUnless(isKept: (key: string) => boolean): void {
    for (const key of this.#items.keys()) if (!isKept(key)) this.set(key, undefined);
  }

  takeChange(): ListChange<Items[Name]> | undefined {
    if (this.#unsent.size === 0) return undefined;
    const keys = [...this.#unsent];
    this.#unsent.clear();
    return {
      put: keys.flatMap((key) => this.#items.get(key) ?? []),
      remove: keys.filter((key) => !this.#items.has(key)),
    };
  }

  /** The whole list, unless it has the digest of the one that a client has. */
  wholeUnless(digest: string | undefined): ListChange<Items[Name]> | undefined {
    const put = this.values().sort(listRules[this.#name].compare);
    return digest !== undefined && digest === digestOfList(this.#name, put) ? undefined : { put, remove: 'others' };
  }
}
