// The scripts that turn a worktree's files into a commit, and bring other commits in. Each prints lines that begin with
// `commit`, `conflict`, `problem` or `omitted`. Like those in `scripts.ts`, each starts with its PRELUDE.
import { IN_WORKTREE } from './set-up-scripts.ts';

/** `take_snapshot` sets `$snapshot`, and `$files` to the tree of the folder. It changes nothing that the agent sees. */
const FUNCTIONS = `${IN_WORKTREE}
export GIT_AUTHOR_NAME="$agent" GIT_AUTHOR_EMAIL="$agent@wilco.invalid"
export GIT_COMMITTER_NAME="$agent" GIT_COMMITTER_EMAIL="$agent@wilco.invalid"
index=$state/wilco-index
with_index() ( export GIT_INDEX_FILE="$index"; git "$@" )
contains() { git merge-base --is-ancestor "$2" "$1"; }
list_unmerged() { git ls-files --unmerged -z | tr '\\0' '\\n' | cut -f2- | uniq; }

# Prints why the files cannot be taken as they are. Not every conflict leaves markers, so only the agent can end one.
list_obstacles() {
  for name in rebase-merge rebase-apply BISECT_LOG; do
    [ ! -e "$state/$name" ] || echo 'problem it is in the middle of a rebase or a bisection'
  done
  for name in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD; do
    [ -e "$state/$name" ] || continue
    if [ -n "$hasAnswered" ] || contains "$last" "$name"; then
      list_unmerged | while IFS= read -r path; do
        if grep -qs '^<<<<<<< ' "./$path"; then printf 'conflict %s\\n' "$path"; fi
      done
    else
      list_unmerged | sed 's/^/conflict /'
    fi
  done
}

# Writes the index as a tree, with the paths in wilco-skipped as they were in the last snapshot.
write_tree() {
  [ ! -s "$state/wilco-skipped" ] || tr '\\n' '\\0' <"$state/wilco-skipped" |
    with_index --literal-pathspecs reset --quiet "$last" --pathspec-from-file=- --pathspec-file-nul >&2 || return
  with_index write-tree
}

has_copies_in_history() {
  [ -s "$state/wilco-copied" ] || return 1
  [ -n "$({ echo --; cat "$state/wilco-copied"; } | git --literal-pathspecs rev-list -1 --full-history --stdin "$1" "^$last")" ]
}

# Whether others can get the commit $1 of the submodule at $path: the task had it, its remote has it, or the owner does.
is_shared() {
  [ "$1" != "$(git rev-parse --quiet --verify "$last:$path")" ] || return 0
  git config --file .gitmodules --fixed-value --get-regexp '\\.path$' "$path" >/dev/null || return 1
  [ -n "$(git -C "./$path" rev-list -1 --ignore-missing "$1" --not --remotes)" ] || return 0
  borrowed=$(cat "$(git -C "./$path" rev-parse --absolute-git-dir)/objects/info/alternates") &&
    GIT_OBJECT_DIRECTORY=$borrowed git cat-file -e "$1"
} 2>/dev/null

# A tree has only a pointer to a repository inside it, and none of its work.
check_submodules() {
  with_index ls-files --stage -z | tr '\\0' '\\n' | grep -a '^160000 ' | cut -f2- | while IFS= read -r path; do
    [ -e "./$path/.git" ] || continue
    pointer=$(with_index rev-parse ":0:$path")
    staged=$(git rev-parse --quiet --verify ":0:$path") || staged=$pointer
    # A merge moves the pointer and not the files, which is no reason to move it back.
    if git -C "./$path" merge-base --is-ancestor "$pointer" "$staged" 2>/dev/null || [ $? != 1 ]; then
      [ "$staged" = "$pointer" ] || with_index update-index --cacheinfo 160000 "$staged" "$path"
      pointer=$staged
    fi
    if ! is_shared "$pointer"; then
      with_index --literal-pathspecs reset --quiet "$last" -- "$path"
      printf 'omitted %s is a repository of its own, and its commits are only in the worktree\\n' "$path"
    elif [ -n "$(git --no-optional-locks -C "./$path" status --porcelain)" ]; then
      printf 'omitted %s is a repository of its own, and its changes are only in the worktree\\n' "$path"
    fi
  done
}

write_files() {
  # Overwriting a file would make ext4 flush it.
  rm -f "$index" "$index.lock" "$state/wilco-status-before"
  # Git compares files' times with the index's own.
  cp -p "$state/index" "$index"
  with_index add --all --ignore-errors 2>"$state/wilco-errors" ||
    printf 'omitted %s\\n' "$(grep -v '^\\(hint\\|warning\\):' "$state/wilco-errors" | head -n 5 | tr '\\n' ' ')"
  { list_generated; [ ! -s "$state/wilco-copied" ] || cat "$state/wilco-copied"; } >"$state/wilco-skipped"
  files=$(write_tree)
  set -- $(git rev-parse "$last^{tree}" "$last" HEAD --symbolic-full-name HEAD)
  lastTree=$1 lastCommit=$2 headCommit=$3 headRef=$4
  if [ -f .gitmodules ] || { [ "$files" != "$lastTree" ] && git diff-tree -r "$last" "$files" | grep -aq '^:[0-7]* 160000 '; }; then
    check_submodules
    files=$(with_index write-tree)
  fi
}

take_snapshot() {
  write_files
  tree=$files heads=HEAD
  [ ! -e "$state/MERGE_HEAD" ] || heads="HEAD $(cat "$state/MERGE_HEAD")"
  if [ "$files $heads $headCommit $headRef" = "$lastTree HEAD $lastCommit $own" ]; then snapshot=$lastCommit; return; fi
  if [ "$headRef" != "$own" ] && ! contains HEAD "$own"; then
    # On another branch the task's earlier work is missing, which does not mean that it is to be undone.
    other=$(git commit-tree --no-gpg-sign -p HEAD -m "$message" "$files")
    tree=$(git merge-tree --write-tree "$own" "$other") || {
      echo "problem it has left $branchPrefix$id for work that cannot be merged with that branch"
      exit 0
    }
    tree=$(index=$index-merged; rm -f "$index.lock"; with_index read-tree "$tree" && write_tree)
    heads="$own $heads"
  fi
  parents=$last
  for head in $heads; do has_copies_in_history "$head" || parents="$parents $head"; done
  set -- $(git merge-base --independent $parents)
  if [ $# = 1 ] && [ "$(git rev-parse "$1^{tree}")" = "$tree" ]; then
    snapshot=$1
  else
    snapshot=$(git commit-tree --no-gpg-sign $(printf -- '-p %s ' "$@") -m "$message" "$tree")
  fi
  git update-ref "$last" "$snapshot"
}

stop_at_obstacles() {
  obstacles=$(list_obstacles)
  [ -z "$obstacles" ] || { printf '%s\\n' "$obstacles"; exit 0; }
}
`;

export const SNAPSHOT = `${FUNCTIONS}
stop_at_obstacles
take_snapshot
echo "commit $snapshot"
`;

/** Commits what is in the folder on the worktree's own branch, and merges `commits`. A conflict is left for the agent. */
export const SYNC = `${FUNCTIONS}
rm -f "$state/index.lock" "$state/HEAD.lock" "$state/ORIG_HEAD.lock"
# The host was killed during a set-up or a check.
[ ! -e "$state/wilco-status-before" ] || note_changes
mkdir -p "./$subfolder"
if [ -z "$isNew" ]; then
  stop_at_obstacles
  take_snapshot
  [ "$tree" = "$files" ] || with_index read-tree -m -u "$files" "$tree"
  mv -f "$index" "$state/index"
  [ "$headRef $headCommit" = "$own $snapshot" ] || git update-ref "$own" "$snapshot"
  [ "$headRef" = "$own" ] || git symbolic-ref HEAD "$own"
  (cd "$state" && rm -f MERGE_HEAD MERGE_MSG MERGE_MODE AUTO_MERGE CHERRY_PICK_HEAD REVERT_HEAD)
  [ "$commits" != "$snapshot" ] || commits=
fi
merge() {
  git merge --quiet --ff --no-edit --no-gpg-sign --no-verify-signatures --no-autostash --no-overwrite-ignore "$1"
} >"$state/wilco-errors" 2>&1
# They may be in the way of a merge. The set-up then runs again.
drop_generated() {
  [ ! -e "$state/MERGE_HEAD" ] && [ -n "$(list_generated)" ] || return 1
  list_generated | while IFS= read -r path; do
    git --literal-pathspecs checkout --quiet HEAD -- "$path" 2>/dev/null || :
    git --literal-pathspecs clean --quiet --force -d -- "$path"
  done
  rm -f "$state"/wilco-generated-* "$state/wilco-set-up"
}
for commit in $commits; do
  if merge "$commit" || { drop_generated && merge "$commit"; }; then
    git update-ref "$last" HEAD
  elif [ -e "$state/MERGE_HEAD" ]; then
    list_unmerged | sed 's/^/conflict /'
    exit 0
  else
    printf 'problem git cannot merge %s: %s\\n' "$commit" "$(head -n 5 "$state/wilco-errors" | tr '\\n\\t' '  ')"
  fi
done
mkdir -p "./$subfolder"
echo "commit $(git rev-parse HEAD)"
`;
