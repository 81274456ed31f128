// The scripts that turn a worktree's files into a commit, and bring other commits in. Each prints lines that begin with
// `commit`, `conflict` or `problem`. Like those in `scripts.ts`, each starts with its PRELUDE.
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

restore() { [ ! -s "$2" ] || with_index --literal-pathspecs reset --quiet "$1" --pathspec-from-file="$2"; }

has_committed_copies() {
  [ -s "$state/wilco-copied" ] || return 1
  [ -n "$({ echo --; cat "$state/wilco-copied"; } | git --literal-pathspecs rev-list -1 --full-history --stdin "$@" "^$last")" ]
}

write_files() {
  rm -f "$index.lock"
  # Git compares files' times with the index's own.
  cp -p "$state/index" "$index"
  with_index add --all --ignore-errors 2>"$state/wilco-errors" ||
    echo "problem some files are left out: $(grep -v '^\\(hint\\|warning\\):' "$state/wilco-errors" | head -n 5 | tr '\\n' ' ')"
  list_generated >"$state/wilco-skipped"
  restore HEAD "$state/wilco-skipped"
  restore "$last" "$state/wilco-copied"
  files=$(with_index write-tree)
}

take_snapshot() {
  write_files
  tree=$files heads="HEAD $(cat "$state/MERGE_HEAD" 2>/dev/null || :)"
  if [ "$(git symbolic-ref --quiet HEAD)" != "$own" ] && ! contains HEAD "$own"; then
    # On another branch the task's earlier work is missing, which does not mean that it is to be undone.
    other=$(git commit-tree --no-gpg-sign -p HEAD -m "$message" "$files")
    tree=$(git merge-tree --write-tree "$own" "$other") || {
      echo "problem it has left $branchPrefix$id for work that cannot be merged with that branch"
      exit 0
    }
    heads="$own $heads"
  fi
  ! has_committed_copies $heads || heads=
  set -- $(git merge-base --independent "$last" $heads)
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
mkdir -p "./$subfolder"
if [ -z "$isNew" ]; then
  stop_at_obstacles
  take_snapshot
  [ "$tree" = "$files" ] || with_index read-tree -m -u "$files" "$tree"
  mv -f "$index" "$state/index"
  git update-ref "$own" "$snapshot"
  git symbolic-ref HEAD "$own"
  for name in MERGE_HEAD MERGE_MSG MERGE_MODE AUTO_MERGE CHERRY_PICK_HEAD REVERT_HEAD; do rm -f "$state/$name"; done
fi
for commit in $commits; do
  if git merge --quiet --ff --no-edit --no-gpg-sign --no-autostash --no-overwrite-ignore "$commit" >"$state/wilco-errors" 2>&1; then
    git update-ref "$last" HEAD
  elif [ -e "$state/MERGE_HEAD" ]; then
    list_unmerged | sed 's/^/conflict /'
    exit 0
  else
    echo "problem git cannot merge $commit: $(head -n 5 "$state/wilco-errors" | tr '\\n\\t' '  ')"
  fi
done
mkdir -p "./$subfolder"
echo "commit $(git rev-parse HEAD)"
`;
