// The shell scripts that work on an agent's store and worktrees. Each starts with PRELUDE, after its variables are set.
// They run where the agent's commands run, so a link or a program that the agent left there gains it nothing.
import { REF_FORMAT } from './refs.ts';

export const PRELUDE = `
set -e
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY
export GIT_CEILING_DIRECTORIES="$folder"
git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 -c maintenance.auto=false "$@"; }
in_store() { git --git-dir="$store" "$@"; }
in_worktree() { git -C "$folder/$id" "$@"; }
own=refs/heads/$branchPrefix$id
# The worktree's last snapshot, which the next one must contain.
last=refs/wilco/snapshots/$id
# No other git is at work on this worktree, so these are left from one that was killed.
unlock_refs() { rm -f "$store/$own.lock" "$store/$last.lock"; }
# An ordinary user can neither move nor empty a read-only folder.
make_writable() { find "$1" -type d ! -perm -700 -exec chmod u+rwx {} \\; ; }
# Replaces a file in one step, because other turns may be reading it.
put() { rm -f "$store/wilco-new"; printf %s "$2" >"$store/wilco-new"; mv -f "$store/wilco-new" "$1"; }
`;

export const SEPARATOR = '---';

const LIST_REFS = `
in_store for-each-ref --format='${REF_FORMAT}' refs/heads refs/tags refs/remotes
`;

/** Points the submodules of `$worktree` at their repositories in `$new`, which is git's folder for it. */
const LINK_SUBMODULES = `
[ ! -d "$new/modules" ] || find "$worktree" -mindepth 2 -name .git -type f | while IFS= read -r file; do
  module=$new/modules/$(sed -n 's|^gitdir: .*/worktrees/[^/]*/modules/||p' "$file")
  [ -f "$module/config" ] || continue
  rm -f "$module/config.lock"
  git config --file "$module/config" core.worktree "$(dirname "$file")"
  put "$file" "gitdir: $module"
done
`;

/** Git's pointers are absolute paths, so they break when the repository moves. Each step can be repeated. */
const FOLLOW_MOVE = `
for other in "$folder"/.store/*/.git; do
  [ -e "$store" ] || [ ! -e "$other/wilco-ready" ] || mv "\${other%/.git}" "\${store%/.git}"
done
oldObjects=$(cat "$store/objects/info/alternates" 2>/dev/null) || oldObjects=$objects
[ "$oldObjects $(cat "$store/wilco-place" 2>/dev/null)" = "$objects $store" ] || for new in "$store"/worktrees/*; do
  worktree=$folder/$(basename "$(dirname "$(cat "$new/gitdir" 2>/dev/null)")")
  [ -f "$worktree/.git" ] || continue
  put "$new/gitdir" "$worktree/.git"
  put "$worktree/.git" "gitdir: $new"
  find "$new" -path '*/objects/info/alternates' | while IFS= read -r file; do
    borrowed=$(cat "$file")
    case $borrowed in "\${oldObjects%objects}"*) put "$file" "\${objects%objects}\${borrowed#"\${oldObjects%objects}"}" ;; esac
  done
  ${LINK_SUBMODULES}
done
`;

/** Creates the store or updates its settings. Prints its refs, and then those that were last copied from the owner. */
export const SET_UP = `${FOLLOW_MOVE}
if [ ! -e "$store/wilco-ready" ]; then
  mkdir -p "$store/info"
  rm -f "$store/config.lock" "$store/HEAD.lock"
  GIT_DEFAULT_HASH=$objectFormat GIT_DEFAULT_REF_FORMAT=$refFormat git init --quiet --bare --template= "$store"
  in_store config include.path owner-config
  mkdir -p "$store/hooks"
  touch "$store/owner-refs" "$store/owner-exclude" "$store/owner-shallow" "$store/wilco-ready"
fi
# The agent's own changes to such a file last until the owner's changes.
follow() {
  printf %s "$3" | cmp -s - "$store/$1" && return
  if [ -n "$3" ]; then put "$store/$2" "$3"; else rm -f "$store/$2"; fi
  put "$store/$1" "$3"
}
put_if_changed() { printf %s "$2" | cmp -s - "$1" || put "$1" "$2"; }
put_if_changed "$store/objects/info/alternates" "$objects"
put_if_changed "$store/wilco-place" "$store"
put_if_changed "$store/owner-config" "$config"
follow owner-exclude info/exclude "$exclude"
follow owner-shallow shallow "$shallow"
${LIST_REFS}
echo ${SEPARATOR}
cat "$store/owner-refs"
`;

/** If the updates fail together, as when a name clashes with one of the agent's, each is tried alone. */
export const COPY_REFS = `
update() { in_store update-ref --no-deref --stdin 2>/dev/null; }
printf %s "$updates" | update || printf %s "$updates" | while read -r line; do printf '%s\\n' "$line" | update || :; done
put "$store/owner-refs" "$copied"
`;

/** Prints "new" if it has made the folder, which FILL must then follow. */
export const ADD = `
worktree=$folder/$id unfinished=$store/wilco-unfinished-$id
unlock_refs
has() { in_store rev-parse --quiet --verify "$1^{commit}" >/dev/null; }
has "$own" || in_store update-ref "$own" "$start"
has "$last" || in_store update-ref "$last" "$own"
[ ! -e "$unfinished" ] || rm -rf "$worktree"
if [ ! -e "$worktree" ] || rmdir "$worktree" 2>/dev/null; then
  touch "$unfinished"
  # The folder may have been deleted by hand. Its last snapshot has what was not committed.
  ! in_store merge-base --is-ancestor "$own" "$last" || in_store update-ref "$own" "$last"
  # The two flags replace the record of a worktree that was deleted by hand, or left half made.
  in_store worktree add --quiet --no-checkout --force --force "$worktree" "$branchPrefix$id" >&2
  echo new
elif ! in_worktree rev-parse --git-dir >/dev/null; then
  echo "$worktree is no longer a git worktree. Move it away, and ask again." >&2
  exit 1
fi
`;

export const FILL = `
in_worktree reset --quiet --hard --no-recurse-submodules >&2
rm "$store/wilco-unfinished-$id"
`;

/** Lets the next snapshot leave out the commits since `start`. The worktree's branch still has them. */
export const FORGET_SNAPSHOT = `
in_store update-ref "$last" "$(in_store merge-base "$last" "$start")"
`;

export const EXISTS = `
[ ! -e "$folder/$id" ] || [ -e "$store/wilco-unfinished-$id" ] || echo exists
`;

/** Looking for deltas takes seconds in large files, and this pack only goes through a pipe. */
export const WRITE_PACK = `
printf %s "$revisions" | in_store pack-objects --quiet --revs --stdout --delta-base-offset --window=0
`;

export const LIST_LFS_FILES = `
[ ! -d "$store/lfs/objects" ] || find "$store/lfs/objects" -type f | sed 's|.*/||'
`;

export const WRITE_LFS_FILE = `
cat "$store/lfs/objects/$path"
`;

/**
 * Prints "removed" unless the worktree has what `keeps` names. No snapshot has a submodule's own commits, or ignored
 * files. Those that the set-up provided do not count: whatever is unchanged, and dependencies in which nothing was committed.
 */
export const REMOVE = `
is_provided() {
  for list in "$(in_worktree rev-parse --absolute-git-dir)"/wilco-provided-*; do
    grep -qsxF -e "$1" "$list" || continue
    case /$1 in */node_modules/ | */.venv/ | */venv/ | */target/ | */vendor/) work='*/.git/logs/*' ;; *) work='*' ;; esac
    changed=$(find "$folder/$id/$1" -path "$work" -newer "$list") && [ -z "$changed" ] && return 0
  done
  return 1
}
list_own_commits() {
  git "$@" for-each-ref refs/stash || echo unreadable
  { git "$@" reflog --all --format=%gs || echo unreadable; } | grep -Ev '^(checkout|clone)|^$'
}
# Git's status says nothing of the files in a submodule that is not checked out.
list_work_in_submodules() {
  git -C "$1" ls-files --stage -z | tr '\\0' '\\n' | grep -a '^160000 ' | cut -f2- | while IFS= read -r path; do
    [ -e "$1/$path/.git" ] || { ls -A "$1/$path" 2>/dev/null; continue; }
    list_own_commits -C "$1/$path"
    git -C "$1/$path" status --porcelain --untracked-files=normal --ignored || echo unreadable
    list_work_in_submodules "$1/$path"
  done
}
# A submodule's repository outlasts its folder.
list_work_in_modules() {
  find "$(in_worktree rev-parse --absolute-git-dir)/modules" -name objects -type d 2>/dev/null | while IFS= read -r path; do
    [ ! -f "$path/../HEAD" ] || list_own_commits --git-dir="$path/.." --work-tree="$path"
  done
}
has_ignored_work() {
  status=$(in_worktree rev-parse --absolute-git-dir)/wilco-status
  in_worktree status --porcelain --untracked-files=normal --ignored -z >"$status" || return 0
  tr '\\0' '\\n' <"$status" | while IFS= read -r line; do
    case $line in '!! '*) is_provided "\${line#???}" || exit 1 ;; esac
  done || return 0
  return 1
}
if [ -e "$folder/$id" ]; then
  [ "$keeps" = nothing ] || [ -z "$(list_work_in_submodules "$folder/$id" || :; list_work_in_modules || :)" ] || exit 0
  if [ "$keeps" = ignored ] && has_ignored_work; then exit 0; fi
  # A folder that is half deleted must not pass for the agent's work.
  touch "$store/wilco-unfinished-$id"
  make_writable "$folder/$id"
  rm -rf "$folder/$id"
fi
echo removed
`;

/** Follows REMOVE. */
export const FORGET = `
delete_refs() {
  unlock_refs
  for ref in "$own" "$last"; do in_store -c core.packedRefsTimeout=3000 update-ref -d "$ref" || return; done
}
if [ -e "$store/wilco-ready" ]; then
  in_store worktree prune
  # Other turns share this lock, but a git that is alive does not hold it for seconds.
  delete_refs 2>/dev/null || { rm -f "$store/packed-refs.lock" "$store/packed-refs.new"; delete_refs; }
  rm -f "$store/wilco-unfinished-$id"
fi
`;

/**
 * Moves a worktree from the owner's repository to the store. Git's folder for it has the index, HEAD and any rebase or
 * merge in progress. Until its `.git` file is replaced nothing has changed, and each later step can be repeated.
 */
export const CONVERT = `
worktree=$folder/$id new=$store/worktrees/$id
[ -d "$worktree" ] || exit 0
if [ "$(cat "$worktree/.git" 2>/dev/null)" != "gitdir: $new" ]; then
  rm -rf "$new" "$store/wilco-copy"
  cp -pR "$old" "$store/wilco-copy"
  rm -f "$store/wilco-copy/index.lock"
  put "$store/wilco-copy/commondir" ../..
  put "$store/wilco-copy/gitdir" "$worktree/.git"
  mkdir -p "$store/worktrees"
  mv "$store/wilco-copy" "$new"
  unlock_refs
  [ -z "$tip" ] || in_store update-ref "$own" "$tip"
  put "$worktree/.git" "gitdir: $new"
fi
${LINK_SUBMODULES}
# Nothing in the owner's repository will refer to staged files or to a detached HEAD's commits, so its gc would take them.
{
  in_worktree rev-list --walk-reflogs HEAD || :
  cat "$new"/*HEAD "$new"/*AUTOSTASH "$new"/rebase-*/* 2>/dev/null || :
} | LC_ALL=C grep -aoE '^[0-9a-f]{40}([0-9a-f]{24})?$' >"$store/wilco-commits" || :
in_worktree rev-list --objects --ignore-missing --single-worktree --indexed-objects --stdin HEAD \\
  --not "$base" "$base^{tree}" <"$store/wilco-commits" >"$store/wilco-objects"
if [ -s "$store/wilco-objects" ]; then
  pack=$(in_store pack-objects --quiet "$store/objects/pack/pack" <"$store/wilco-objects")
  for name in $pack; do touch "$store/objects/pack/pack-$name.keep"; done
fi
rm "$store/wilco-commits" "$store/wilco-objects"
`;
