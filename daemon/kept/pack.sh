#!/bin/bash
# Prints a git bundle of a folder and of the unpushed work in ./repo, or nothing if there is none.
# It runs in a sandbox and changes neither directory, so an agent can be working meanwhile.
#
#   $1  the size of the largest new file to include, in bytes
#   $2  the fingerprint that an earlier run printed on stderr; if it still holds, the exit code is 3
#   $3  the folder's name
#   $4  "repo", or nothing to leave the repository out
#   $5  a commit that whoever unpacks the bundle will have, so that its history is left out
#
# Beside the local branches, the bundle has these refs under refs/kept/, each only if needed:
#
#   files       the working tree; its parents are HEAD and the index, its subject is HEAD's ref
#   merge       the other side of an unfinished merge
#   stash/N     the stashes, newest first
#   submodules  the files that changed inside submodules
#   lfs         the Git LFS objects that the other refs add to $5
#   folder      the folder
set -eo pipefail
largest=$1 known=$2 folder=$PWD/$3 repo=$PWD/${4:-no-repository}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

export LC_ALL=C GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_OPTIONAL_LOCKS=0
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0='*'
# The same work then always has the same ids.
export GIT_{AUTHOR,COMMITTER}_{NAME=Radial,EMAIL=kept@radial.invalid,DATE='@1 +0000'}

# The agent's repository is only read. Its locks, hooks and filters do not apply to the scratch one.
theirs() { git --git-dir="$repo/.git" "$@" 2>/dev/null; }
# As in a checkout, a change of owner is no edit: every Git LFS file would count as one.
ours() {
  git -c core.trustctime=false -c core.checkStat=minimal --git-dir="$scratch" --work-tree=. "$@"
}

# Adds the paths on stdin. A repository among them counts as its files.
add() {
  sed -z 's|^|./|' |
    { xargs -0r sh -c 'find "$@" -name .git -prune -o \( -type l -o -type f -readable \
        -size "-$0c" \) -print0' "$((largest + 1))" 2>/dev/null || true; } |
    ours update-index -z --add --remove --replace --stdin
}

# Makes the ref $1 from the paths on stdin, unless there are none.
keep_paths() {
  local -x GIT_INDEX_FILE=$scratch/index-$1
  add
  [ -n "$(ours ls-files)" ] || return 0
  ours update-ref "refs/kept/$1" "$(ours commit-tree -m "$1" "$(ours write-tree)")"
}

keep_repository() {
  local head staged files parents=() n=0
  echo "$repo/.git/objects" >"$scratch/objects/info/alternates"
  mkdir "$scratch/info"
  for file in index shallow info/exclude; do
    cp -p "$repo/.git/$file" "$scratch/$file" 2>/dev/null || true
  done
  head=$(theirs rev-parse -q --verify 'HEAD^{commit}') || true
  # An index that names no commit's files, or cannot be read, is of no use.
  { [ -n "$head" ] && ours ls-files >/dev/null 2>&1; } || ours read-tree ${head:---empty}
  staged=$(ours write-tree 2>/dev/null) || true
  ours add --update --ignore-errors 2>/dev/null || [ $? = 1 ]
  ours ls-files -z --others --exclude-standard | add
  files=$(ours write-tree)

  if [ -f .gitmodules ]; then
    # Against the commit that it started at too, since the agent's commits there are not kept.
    { git submodule --quiet foreach --recursive '{ git diff -z --name-only HEAD --
        git diff -z --name-only "HEAD@{1971-01-01}" -- 2>/dev/null
        git ls-files -z --others --exclude-standard; } | sed -z "s|^|$displaypath/|"' || true; } |
      keep_paths submodules
  fi
  for stash in $(theirs rev-list --walk-reflogs refs/stash --); do
    ours update-ref "refs/kept/stash/$((n++))" "$stash"
  done
  if [ -n "$head" ]; then
    local unpushed
    unpushed=$(theirs rev-list -1 HEAD --branches --not --remotes --)
    [ -n "$unpushed" ] || [ "$files" != "$(ours rev-parse "$head^{tree}")" ] || return 0
    parents=(-p "$head" -p "$(ours commit-tree -m index -p "$head" "${staged:-$files}")")
    theirs for-each-ref --format='create %(refname) %(objectname)' refs/heads |
      ours update-ref --stdin
    ours update-ref refs/kept/merge "$(theirs rev-parse -q --verify MERGE_HEAD)" 2>/dev/null || true
  fi
  local subject
  subject=$(theirs symbolic-ref -q HEAD) || subject=HEAD
  ours update-ref refs/kept/files "$(ours commit-tree -m "$subject" "${parents[@]}" "$files")"
}

# Prints the path of each Git LFS object that a new pointer names.
new_lfs_objects() {
  ours rev-list --objects --no-object-names --filter=blob:limit=1024 --glob='refs/*' ${base:+"^$base"} |
    ours cat-file --batch |
    sed -nE 's|^oid sha256:(([0-9a-f]{2})([0-9a-f]{2})[0-9a-f]{60})$|\2/\3/\1|p' | tr '\n' '\0'
}

base=$(theirs rev-parse -q --verify "$5^{commit}") || true
format=$(theirs rev-parse --show-object-format) || format=sha1
git init --quiet --bare --template= --object-format="$format" "$scratch"
if cd "$repo" 2>/dev/null; then keep_repository; fi
if cd "$repo/.git/lfs/objects" 2>/dev/null; then new_lfs_objects | keep_paths lfs; fi
if cd "$folder" 2>/dev/null; then printf '.\0' | keep_paths folder; fi
cd /

refs=$(ours for-each-ref)
fingerprint=$(ours hash-object --stdin <<<"$refs")
[ "$fingerprint" != "$known" ] || exit 3
if [ -n "$refs" ]; then
  ours -c pack.compression=1 -c pack.window=0 bundle create --quiet - --glob='refs/*' ${base:+"^$base"}
fi
echo "$fingerprint" >&2
