/** Shell commands that leave a commit, an edit and an untracked file, all named `name`. */
export function leave(name: string): string {
  return `echo ${name} > committed; git add committed; git commit -qm ${name} committed
    echo ${name} >> README.md; echo ${name} > new-${name}; echo left ${name}`;
}

/** Shell commands that print `found NAME` if all three are there, each in the state it was left. */
export function find(name: string): string {
  return `git log --format=%s | grep -qx ${name} && git diff README.md | grep -qxF +${name} &&
    git status --short | grep -qxF '?? new-${name}' && grep -qx ${name} new-${name} &&
    printf 'found %s\\n' ${name}`;
}
