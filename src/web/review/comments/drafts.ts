// Each task's draft, saved in this browser and shared by its tabs.
import { useMemo } from 'react';
import { jsonOf } from '../../../protocol/event.ts';
import { Store, useStore } from '../../ui/store.ts';
import { toastWarning } from '../../ui/toast.tsx';
import { type Comment, type Draft, draftSchema } from './comment.ts';

const STORAGE_PREFIX = 'wilco.review.';
const EMPTY = draftSchema.parse({});

export class DraftStore extends Store<Draft> {
  readonly #storageKey: string;

  constructor(task: string) {
    super(EMPTY);
    this.#storageKey = STORAGE_PREFIX + task;
    this.#load();
    addEventListener('storage', ({ key }) => key === this.#storageKey && this.#load());
  }

  #load(): void {
    this.set(jsonOf(draftSchema).safeParse(localStorage.getItem(this.#storageKey)).data ?? EMPTY);
  }

  update(changes: Partial<Draft>): void {
    this.set({ ...this.get(), ...changes });
    const json = JSON.stringify(this.get());
    try {
      if (json === JSON.stringify(EMPTY)) localStorage.removeItem(this.#storageKey);
      else localStorage.setItem(this.#storageKey, json);
    } catch {
      toastWarning("This browser's storage is full, so your comments will not outlast this tab. Send them soon.");
    }
  }

  putComment(comment: Comment): void {
    const { comments } = this.get();
    const index = comments.findIndex(({ id }) => id === comment.id);
    this.update({ comments: index < 0 ? [...comments, comment] : comments.with(index, comment) });
  }

  removeComment(id: string): void {
    this.update({ comments: this.get().comments.filter((it) => it.id !== id) });
  }
}

const stores = new Map<string, DraftStore>();

export function draftStoreOf(task: string): DraftStore {
  const store = stores.get(task) ?? new DraftStore(task);
  stores.set(task, store);
  return store;
}

export function tasksWithDrafts(): string[] {
  const stored = Object.keys(localStorage).filter((key) => key.startsWith(STORAGE_PREFIX));
  return [...new Set([...stores.keys(), ...stored.map((key) => key.slice(STORAGE_PREFIX.length))])];
}

export function useDraft(task: string): [Draft, DraftStore] {
  const store = draftStoreOf(task);
  return [useStore(store), store];
}

export function useCommentsOn(task: string, path: string): Comment[] {
  const [{ comments }] = useDraft(task);
  return useMemo(() => comments.filter((it) => it.path === path), [comments, path]);
}

/** The comment in the diff whose text box is open. It takes the focus once, and not each time it scrolls into view. */
export const editing = new Store<{ id: string; wantsFocus: boolean } | null>(null);
