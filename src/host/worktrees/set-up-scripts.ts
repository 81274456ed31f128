// The scripts that make a worktree able to run its project. Like those in `scripts.ts`, each starts with its PRELUDE.

/** `$state` is git's folder for the worktree, which goes when the worktree does. */
export const IN_WORKTREE = `
cd "$folder/$id"
state=$(git rev-parse --absolute-git-dir)
list_status() { git --no-optional-locks status --porcelain --no-renames --untracked-files=normal --ignored -z | tr '\\0' '\\n'; }
# What the set-up wrote, and the agent has not touched since.
list_generated() {
  for list in "$state"/wilco-generated-*; do
    [ -f "$list" ] || continue
    while IFS= read -r path; do
      if [ -e "./$path" ] && [ -z "$(find "./$path" -cnewer "$list")" ]; then printf '%s\\n' "$path"; fi
    done <"$list"
  done
}
note() {
  LC_ALL=C sed -n "$2" "$state/wilco-after" | LC_ALL=C sort -u >"$state/wilco-new"
  [ -s "$state/wilco-new" ] || return 0
  # An older list no longer says what has changed since it was made.
  mv "$state/wilco-new" "$(mktemp "$state/wilco-$1-XXXXXX")"
  # File times are coarse, and the agent's first change must be later than the list.
  sleep 0.02
}
list_changes() {
  # With no pattern at all, not every grep selects every line.
  echo >>"$state/wilco-status-before"
  list_status | grep -avxFf "$state/wilco-status-before" || :
}
# A later check could pass because of files that no revision has. A ref keeps them, in case a person wrote some.
undo_changes() (
  list_changes | LC_ALL=C sed -n 's/^[^!]. //p' | tr '\\n' '\\0' >"$state/wilco-after"
  [ -s "$state/wilco-after" ] || exit 0
  export GIT_AUTHOR_NAME=wilco GIT_AUTHOR_EMAIL=wilco@wilco.invalid GIT_COMMITTER_NAME=wilco GIT_COMMITTER_EMAIL=wilco@wilco.invalid
  rm -f "$state/index.lock"
  git reset --quiet
  git --literal-pathspecs add --all --ignore-errors --pathspec-from-file="$state/wilco-after" --pathspec-file-nul >&2 || :
  commit=$(git commit-tree --no-gpg-sign -p HEAD -m 'What the check changed' "$(git write-tree)")
  git update-ref --create-reflog refs/worktree/check "$commit"
  git read-tree -m -u --no-recurse-submodules "$commit" HEAD
)
# Notes the files that have appeared or changed since BEGIN, which are not the agent's work, and puts deleted ones back.
note_changes() {
  [ "$(cat "$state/wilco-purpose" 2>/dev/null)" != check ] || undo_changes
  list_changes >"$state/wilco-after"
  LC_ALL=C sed -n 's/^ D //p' "$state/wilco-after" | tr '\\n' '\\0' | git checkout-index --quiet -z --stdin || :
  LC_ALL=C sed 's/^/?? /' "$state/wilco-untouched" >>"$state/wilco-after"
  rm -f "$state"/wilco-generated-*
  note provided 's/^!! //p'
  note generated 's/^[^!]. //p'
  rm "$state/wilco-status-before"
}
`;

/** Notes which files differ from HEAD before Wilco changes any. Prints the set-up command that last succeeded. */
export const BEGIN = `${IN_WORKTREE}
echo "$purpose" >"$state/wilco-purpose"
list_generated >"$state/wilco-untouched"
list_status >"$state/wilco-new"
mv "$state/wilco-new" "$state/wilco-status-before"
cat "$state/wilco-set-up" 2>/dev/null || :
`;

export const END = `${IN_WORKTREE}
note_changes
[ -z "$succeeded" ] || printf %s "$succeeded" >"$state/wilco-set-up"
`;

/**
 * Only a path that this branch ignores too is wanted, so that no commit picks a secret up. A folder is judged by a file
 * in it, because in a `.gitignore` with CRLF a blank line matches any path that ends in a slash.
 */
export const LIST_MISSING = `${IN_WORKTREE}
printf %s "$paths" | while IFS= read -r path; do
  [ ! -e "./\${path%/}" ] && [ ! -L "./\${path%/}" ] || continue
  case $path in */) file=\${path}any-file ;; *) file=$path ;; esac
  if git check-ignore -q "./$file"; then printf '%s\\n' "$path"; fi
done
`;

/** Reads an archive from standard input. Each path appears whole or not at all. */
export const UNPACK = `${IN_WORKTREE}
incoming=$state/wilco-incoming
[ ! -e "$incoming" ] || make_writable "$incoming"
rm -rf "$incoming"
mkdir "$incoming"
tar -x -o -f - -C "$incoming"
cat >/dev/null
make_writable "$incoming"
`;

export const MOVE_UNPACKED = `${IN_WORKTREE}
printf %s "$paths" >>"$state/wilco-copied"
printf %s "$paths" | while IFS= read -r path; do
  mkdir -p "$(dirname "./$path")"
  [ -e "./$path" ] || mv "$state/wilco-incoming/$path" "./$path"
done
rm -rf "$state/wilco-incoming"
`;

/**
 * Fills the empty submodules at any depth, each by itself so that a failure stops no other. Git takes a repository that
 * is already in its place for a clone.
 */
export const CHECK_OUT_SUBMODULES = `${IN_WORKTREE}
[ -f .gitmodules ] || exit 0
printf %s "$modules" | while IFS= read -r module; do
  [ ! -e "$state/$module/HEAD" ] || continue
  mkdir -p "$state/$module/objects/info"
  echo "$ownersGitDir/$module/objects" >"$state/$module/objects/info/alternates"
  [ ! -f "$ownersGitDir/$module/shallow" ] || cp "$ownersGitDir/$module/shallow" "$state/$module/"
  GIT_DEFAULT_HASH=$(git rev-parse --show-object-format) git init --quiet --bare --template= "$state/$module"
  git config --file "$state/$module/config" core.bare false
done
on_path() { git submodule --quiet "$@" -- ":(literal)$path" </dev/null; }
# These write the store's configuration, which another thread may have locked for a moment.
configure() {
  for pause in 0.1 0.2 0.4 0.8; do on_path "$1" 2>/dev/null && return; sleep $pause; done
  on_path "$1"
}
check_out() {
  configure init || return
  on_path update --checkout --force --no-fetch 2>/dev/null || { configure sync && on_path update --checkout --force; } || return
  configure sync
}
# A merge moves a submodule's pointer, and not its files.
is_behind() {
  [ -e "./$path/.git" ] && pointer=$(git rev-parse ":0:$path") && [ "$(git -C "./$path" rev-parse HEAD)" != "$pointer" ] &&
    git -C "./$path" merge-base --is-ancestor HEAD "$pointer" 2>/dev/null
}
fill() (
  cd "$1" || exit
  [ -f .gitmodules ] || exit 0
  git config --file .gitmodules --name-only --get-regexp '^submodule\\..*\\.path$' | {
    status=0
    while IFS= read -r key; do
      path=$(git config --file .gitmodules "$key")
      [ -d "./$path" ] && [ ! -L "./$path" ] || continue
      [ "$(git ls-files --stage -- ":(literal)$path" | cut -c1-6)" = 160000 ] || continue
      [ "$(git config --file .gitmodules "\${key%path}update")" != none ] || continue
      if [ "$(ls -A "./$path" | grep -vxcF .git)" = 0 ]; then check_out || status=1
      elif is_behind; then on_path update --checkout --no-fetch || status=1; fi
      [ ! -e "./$path/.git" ] || fill "./$path" || status=1
    done
    exit $status
  }
)
fill .
`;
