import type { Check } from "../records/types.ts";

const TEST_PATHS = [
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|__mocks__|testdata|e2e)\//i,
  /(^|[/._-])(tests?|spec)([._-][^/]*)?$/i,
  /[a-z0-9](Tests?|Spec)\.\w+$/,
  /(^|\/)(conftest\.py|pytest\.ini|tox\.ini|\.mocharc[^/]*|phpunit\.xml[^/]*)$|\.snap$/,
  /(^|\/)(jest|vitest|playwright|cypress)\.config\.\w+$/,
  /^\.(github|gitea|forgejo|tangled)\/workflows\/|^\.gitlab-ci\.yml$|^\.circleci\//,
];

/** Whether a file is a test or says how tests are run, going by its name and the checks' commands. */
export function isTestFile(path: string, checks: Check[]): boolean {
  return TEST_PATHS.some((pattern) => pattern.test(path)) ||
    checks.some(({ command }) =>
      command.split(/[\s;&|()<>'"]+/).some((word) => word.replace(/^\.\//, "") === path)
    );
}
