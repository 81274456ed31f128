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
is_on_branch() { [ "$(in_worktree symbolic-ref --quiet HEAD)" = "refs/heads/$branchPrefix$id" ]; }
# An ordinary user can neither move nor empty a read-only folder.
make_writable() { find "$1" -type d ! -perm -700 -exec chmod u+rwx {} \\; ; }
# Replaces a file in one step, because other turns may be reading it.
put() { rm -f "$store/wilco-new"; printf %s "$2" >"$store/wilco-new"; mv -f "$store/wilco-new" "$1"; }
`;

export const SEPARATOR = '---';

export const LIST_REFS = `
[ ! -e "$store/wilco-ready" ] || in_store for-each-ref --format='${REF_FORMAT}' refs/heads refs/tags refs/remotes
`;

/** Creates the store or updates its settings. Prints its refs, and then those that were last copied from the owner. */
export const SET_UP = `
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
put "$store/objects/info/alternates" "$objects"
put "$store/owner-config" "$config"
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

/** A fast-forward that cannot be made is no reason to refuse the turn. The answer says that the branches differ. */
export const CHECK_OUT = `
worktree=$folder/$id branch=$branchPrefix$id unfinished=$store/wilco-unfinished-$id
tip=$(in_store for-each-ref --format='%(objectname)' "refs/heads/$branch")
if [ -z "$tip" ] || { [ "$tip" = "$deletedTip" ] && [ ! -e "$worktree" ]; }; then
  in_store update-ref "refs/heads/$branch" "$start"
fi
[ ! -e "$unfinished" ] || rm -rf "$worktree"
if [ ! -e "$worktree" ] || rmdir "$worktree" 2>/dev/null; then
  touch "$unfinished"
  # The two flags replace the record of a worktree that was deleted by hand, or left half made.
  in_store worktree add --quiet --force --force "$worktree" "$branch" >&2
  rm "$unfinished"
elif ! in_worktree rev-parse --git-dir >/dev/null; then
  echo "$worktree is no longer a git worktree. Move it away, and ask again." >&2
  exit 1
fi
if [ -n "$ownersTip" ] && is_on_branch; then
  in_worktree merge --quiet --ff-only --no-autostash --no-overwrite-ignore "$ownersTip" >&2 || :
fi
mkdir -p "$worktree/$subfolder"
`;

/** Prints the worktree's own branch and the one that it is on, which is marked. */
export const READ_BRANCHES = `
in_store for-each-ref --format='%(objectname) %(refname)' "refs/heads/$branchPrefix$id"
if current=$(in_worktree symbolic-ref --quiet HEAD); then
  in_store for-each-ref --format='%(objectname) %(refname) *' "$current"
fi
`;

export const READ_CHANGES = `
changes=$(in_worktree --no-optional-locks status --porcelain --untracked-files=normal)
[ -z "$changes" ] || echo changed
`;

export const WRITE_PACK = `
printf %s "$revisions" | in_store pack-objects --quiet --revs --stdout --delta-base-offset
`;

export const LIST_LFS_FILES = `
[ ! -d "$store/lfs/objects" ] || find "$store/lfs/objects" -type f | sed 's|.*/||'
`;

export const WRITE_LFS_FILE = `
cat "$store/lfs/objects/$path"
`;

/**
 * Prints the ids of those that it removes. Ignored files count as work, because there is no other copy of them, except
 * for those that the set-up provided: whatever is unchanged, and dependencies in which nothing was committed. A
 * submodule's own commits are work too.
 */
export const REMOVE_UNUSED = `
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
has_work() {
  in_worktree status --porcelain --untracked-files=normal --ignored --ignore-submodules=none -z >"$store/wilco-status" || return 0
  tr '\\0' '\\n' <"$store/wilco-status" | while IFS= read -r line; do
    case $line in '!! '*) is_provided "\${line#???}" || exit 1 ;; *) exit 1 ;; esac
  done || return 0
  [ -n "$(list_work_in_submodules "$folder/$id" || :; list_work_in_modules || :)" ]
}
printf %s "$worktrees" | while read -r id tip; do
  if [ -e "$folder/$id" ]; then
    is_on_branch && [ "$(in_worktree rev-parse HEAD)" = "$tip" ] && ! has_work || continue
    make_writable "$folder/$id" || continue
    # Without the flag, git refuses any worktree that has submodules.
    in_store worktree remove --force "$folder/$id" || continue
  fi
  in_store update-ref -d "refs/heads/$branchPrefix$id" "$tip" && echo "$id" || :
done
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
  [ -z "$tip" ] || in_store update-ref "refs/heads/$branchPrefix$id" "$tip"
  put "$worktree/.git" "gitdir: $new"
fi
[ ! -d "$new/modules" ] || find "$worktree" -mindepth 2 -name .git -type f | while IFS= read -r file; do
  module=$new/modules/$(sed -n 's|^gitdir: .*/worktrees/[^/]*/modules/||p' "$file")
  [ -f "$module/config" ] || continue
  git config --file "$module/config" core.worktree "$(dirname "$file")"
  put "$file" "gitdir: $module"
done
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
