// The scripts that record the files of an agent that works in the owner's checkout. They run through its executor, and
// write only to `$state`, which has a private index and private objects for one turn.
import { diffLimits } from '../../protocol/diffs.ts';

/** Each of them is read before every turn. */
export const MAX_UNCOMMITTED_FILES = 10_000;
const BLOCK_BYTES = 512;
const KEPT_DAYS = 7;

export const PRELUDE = `
set -e
umask 077
unset GIT_COMMON_DIR GIT_DIFF_OPTS
export LC_ALL=C GIT_DIR="$gitDir" GIT_WORK_TREE="$root" GIT_INDEX_FILE="$state/index" GIT_OBJECT_DIRECTORY="$state/objects"
export GIT_LITERAL_PATHSPECS=1 GIT_OPTIONAL_LOCKS=0 GIT_ALLOW_PROTOCOL=
git() {
  command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.splitIndex=false -c core.quotePath=false \\
    -c core.safecrlf=false -c core.ignoreStat=false -c core.fsync=none -c index.skipHash=true -c lfs.storage="$state/lfs" "$@"
}
cd "$root"
`;

/** `git add` would read files of any size, and run `git status` in every repository that it finds below this one. */
const FUNCTIONS = `
list_unreadable() {
  sed 's|^|./|' "$state/changed" | tr '\\n' '\\0' | xargs -0 sh -c \\
    'find "$@" -prune ! -type l ! -type d ! \\( -type f -perm -400 -size -${diffLimits.fileBytes / BLOCK_BYTES + 1} \\) -print' sh 2>/dev/null | cut -c3-
}
# A file that is too large to read gets a few bytes in its place, which are binary and change whenever it does.
print_placeholders() {
  while IFS= read -r path; do
    [ -f "./$path" ] || continue
    id=$({ printf '\\0'; stat -c '%i %s %y' "./$path" || stat -f '%i %z %Fm' "./$path"; } 2>/dev/null | git hash-object -w --stdin)
    if [ -x "./$path" ]; then mode=100755; else mode=100644; fi
    printf '%s %s\\t%s\\n' "$mode" "$id" "$path"
  done <"$state/unreadable"
}
list_changes() {
  git diff-files --name-status --ignore-submodules=dirty -- "$subfolder" >"$state/tracked" &
  git ls-files --others --exclude-standard -- "$subfolder" >"$state/untracked"
  wait $!
}
has_changes() { [ -s "$state/tracked" ] || [ -s "$state/untracked" ]; }
update_index() {
  sed -n 's/^D.//p' "$state/tracked" >"$state/deleted"
  [ ! -s "$state/deleted" ] || git update-index --force-remove --stdin <"$state/deleted"
  # A name that ends in a slash is another repository.
  { sed -n 's/^[^D].//p' "$state/tracked"; sed '/\\/"\\{0,1\\}$/d' "$state/untracked"; } >"$state/changed"
  [ -s "$state/changed" ] || return 0
  list_unreadable >"$state/unreadable"
  if [ -s "$state/unreadable" ]; then
    print_placeholders | git update-index --replace --index-info
    grep -avxFf "$state/unreadable" "$state/changed" >"$state/readable" || :
    mv "$state/readable" "$state/changed"
  fi
  git update-index --add --remove --replace --stdin <"$state/changed"
}
`;

/** Prints the tree of the files as they are. If an earlier attempt was cut short, prints its tree and then "resumed". */
export const BEGIN = `${FUNCTIONS}
if [ -s "$state/base" ]; then
  rm -f "$state/index.lock"
  echo "$(cat "$state/base") resumed"
  exit 0
fi
[ ! -e "$state" ] || rm -rf "$state"
mkdir -p "$state/objects/info"
printf '%s\\n' "$commonDir/objects" >"$state/objects/info/alternates"
# Git compares files' times with the index's own.
[ ! -e "$gitDir/index" ] || cp -p "$gitDir/index" "$state/index"
list_changes
if has_changes; then
  if [ "$(cat "$state/tracked" "$state/untracked" | wc -l)" -gt ${MAX_UNCOMMITTED_FILES} ]; then
    echo 'it has more than ${MAX_UNCOMMITTED_FILES} files that are neither committed nor ignored' >&2
    exit 1
  fi
  update_index
fi
tree=$(git write-tree)
echo "$tree" >"$state/base"
echo "$tree"
`;

/** Prints the tree of the files as they are now. */
export const SNAPSHOT = `${FUNCTIONS}
list_changes
if has_changes; then update_index; fi
git write-tree
`;

export const MOVE_BASE = `
echo "$tree" >"$state/base"
`;

/** Also removes what is left from turns that were cut short, and never ran again. */
export const END = `
rm -rf "$state"
find "\${state%/*}" -mindepth 1 -maxdepth 1 -mtime +${KEPT_DAYS} -exec rm -rf {} +
`;
