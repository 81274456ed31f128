// Lists of git refs, and the rule by which an agent's store follows the owner's.

/** Object ids by full ref name. */
export type Refs = Map<string, string>;

export interface RefList {
  refs: Refs;
  /** The branches that a worktree is on. */
  checkedOut: Set<string>;
}

export const HEADS = 'refs/heads/';

/** For `git for-each-ref`. A symbolic ref gives an empty line. */
export const REF_FORMAT =
  '%(if)%(symref)%(then)%(else)%(objectname) %(refname)%(if)%(worktreepath)%(then) *%(end)%(end)';

/** Skips every other line, since an agent can make its store print anything. */
export function parseRefs(text: string): RefList {
  const list: RefList = { refs: new Map(), checkedOut: new Set() };
  for (const line of text.split('\n')) {
    const [, id, name, mark] = /^([0-9a-f]{40}|[0-9a-f]{64}) (HEAD|refs\/[^ \p{Cc}]+)( \*)?$/u.exec(line) ?? [];
    if (!id || !name) continue;
    list.refs.set(name, id);
    if (mark) list.checkedOut.add(name);
  }
  return list;
}

export const formatRefs = (refs: Refs): string => [...refs].map(([name, id]) => `${id} ${name}\n`).join('');

export interface RefCopy {
  /** Lines for `git update-ref --stdin`. */
  updates: string[];
  /** What `copied` is next time. */
  copied: Refs;
}

/**
 * Makes the store's branches and tags follow the owner's, except for those that the agent has changed or is on.
 * `copied` has the owner's refs as they were last copied.
 */
export function planRefCopy(owner: Refs, copied: Refs, store: RefList): RefCopy {
  const [deletions, changes, next]: [string[], string[], Refs] = [[], [], new Map(owner)];
  for (const name of new Set([...owner.keys(), ...copied.keys()])) {
    const [wanted, last, current] = [owner.get(name), copied.get(name), store.refs.get(name)];
    if (current === wanted) continue;
    const isNewsOfRemote = name.startsWith('refs/remotes/') && wanted !== last;
    const isAgents = store.checkedOut.has(name) || (current !== undefined && current !== last && !isNewsOfRemote);
    if (isAgents) {
      if (last && store.checkedOut.has(name)) next.set(name, last);
    } else if (wanted) changes.push(current ? `update ${name} ${wanted} ${current}` : `create ${name} ${wanted}`);
    else deletions.push(`delete ${name} ${current}`);
  }
  // A branch `fix` must go before `fix/a` can come.
  return { updates: [...deletions, ...changes], copied: next };
}
