// A setup does more than leave files: it exports variables and configures git. These scripts
// record that beside its files, so that a turn cannot tell a cached result from a first run.
import { DEPENDENCIES, SETUP_STATE as STATE } from "./places.ts";

export const ARCHIVE = ".git/radial-setup.tar";

const GIT_CONFIG = "git config --local --no-includes -z --list | sort -z";

/** A virtualenv that the command made and did not activate is activated for it. */
export function recorded(command: string): string {
  return `mkdir -p ${STATE}; env -0 | sort -z >${STATE}/env; ${GIT_CONFIG} >${STATE}/config
radial_record() {
  set +eux
  if [ -z "$VIRTUAL_ENV" ] && [ -x "$radial_root/.venv/bin/python" ]; then
    export VIRTUAL_ENV="$radial_root/.venv" PATH="$radial_root/.venv/bin:$PATH"
  fi
  /usr/bin/env -0 >${STATE}/env.after
}
radial_root=$PWD; trap radial_record EXIT
${command}`;
}

/** Prints the setup's note, and then each variable that it set, all ended by NULs. */
export const REPORT = `cat ${STATE}/note 2>/dev/null; printf '\\0'
[ ! -f ${STATE}/env.after ] || sort -z ${STATE}/env.after | comm -z -13 ${STATE}/env -`;

/** Prints what a setup left, if files are all that it left. `$1` is the most to print. */
export const PACK = `set -eo pipefail
for process in /proc/[0-9]*; do
  # Whatever is no younger than the supervisor, $2, is the sandbox's own.
  pid=\${process#/proc/}
  ((pid > $2 && pid != PPID && pid != $$)) || continue
  read -r stat 2>/dev/null <"$process/stat" || continue
  if [[ $stat != *") Z "* && $stat != *"(sleep) S 1 1 "* ]]; then
    echo "it left a process running" >&2; exit 1
  fi
done
git diff --quiet --ignore-submodules=untracked HEAD || { echo "it changed tracked files" >&2; exit 1; }
${GIT_CONFIG} | comm -z -13 ${STATE}/config - >${STATE}/config.added
mkdir -p .git/hooks
{
  git ls-files -z --others --directory
  [ ! -f .gitmodules ] || git submodule --quiet foreach --recursive \\
    'git ls-files -z --others --directory | sed -z "s|^|$displaypath/|"'
} | tar -cPf - "$HOME" /tmp ${DEPENDENCIES} .git/hooks --null -T - | head -c "$1"`;

/** The checkout's own files win over the archive's. */
export const UNPACK = `set -e; trap 'rm -f ${ARCHIVE}' EXIT
tar -xPpf ${ARCHIVE} --skip-old-files
while IFS= read -rd '' entry; do
  git config --local --replace-all "\${entry%%$'\\n'*}" "\${entry#*$'\\n'}"
done <${STATE}/config.added
if [ -f ${STATE}/exclude ]; then mkdir -p .git/info; cat ${STATE}/exclude >>.git/info/exclude; fi
set +e
${REPORT}`;
