// Which parts of GitHub's graph a query may walk. Nearly every object leads on to every repository
// that the token can see, so each step is listed, and a test walks the published schema to show
// that none leaves the repository it started in.

/**
 * - `repository`: one that the turn may read.
 * - `content`: something inside it.
 * - `name`: a person, team or other repository, of which only the name may be read.
 * - `result`: what a mutation returns.
 * - `schema`: introspection.
 */
export type Place = "repository" | "content" | "name" | "result" | "schema";

/** `omit` drops a field that gh asks for unbidden, and that could show other repositories. */
export type Step = Place | "omit";

const words = (text: string): string[] => text.trim().split(/\s+/);
const to = (step: Step, names: string): [string, Step][] => words(names).map((n) => [n, step]);

const OMITTED = to(
  "omit",
  `projectCards projectItems projects projectsV2 closingIssuesReferences parent templateRepository
   closedByPullRequestsReferences subIssues blockedBy blocking`,
);

const STEPS: Record<Exclude<Place, "schema">, Map<string, Step>> = {
  repository: new Map([
    ...OMITTED,
    ...to("name", "owner assignableUsers"),
    ...to(
      "content",
      `pullRequest pullRequests issue issues issueOrPullRequest defaultBranchRef ref refs object
       label labels milestone milestones languages primaryLanguage licenseInfo latestRelease
       pullRequestTemplates issueTemplates`,
    ),
  ]),
  content: new Map([
    ...OMITTED,
    ...to(
      "name",
      `author authors committer editor user users owner creator actor assignees assignedActors
       mergedBy enabledBy requestedReviewer repository baseRepository headRepository
       headRepositoryOwner headRef app`,
    ),
    ...to(
      "content",
      `nodes edges node pageInfo comments commits commit files labels milestone reviews
       latestReviews reviewRequests reviewThreads reactionGroups autoMergeRequest mergeCommit
       potentialMergeCommit statusCheckRollup contexts checkSuite checkSuites checkRuns annotations
       location start end workflowRun workflow checkRunCountsByState statusContextCountsByState
       baseRef target history parents tree entries object issueType subIssuesSummary`,
    ),
  ]),
  name: new Map(to("name", "nodes edges node pageInfo owner user organization")),
  result: new Map(to("content", "pullRequest commentEdge")),
};

const LEAVES: Partial<Record<Place, Set<string>>> = {
  // Among the scalars left out is a token that clones the repository.
  repository: new Set(words(
    `id databaseId name nameWithOwner description url sshUrl homepageUrl createdAt updatedAt pushedAt
     visibility isPrivate isFork isArchived isEmpty isTemplate isMirror viewerPermission forkCount
     stargazerCount diskUsage hasIssuesEnabled hasWikiEnabled hasProjectsEnabled
     hasDiscussionsEnabled mergeCommitAllowed rebaseMergeAllowed squashMergeAllowed`,
  )),
  name: new Set(words(
    `id databaseId login name nameWithOwner slug email date url totalCount hasNextPage endCursor
     cursor`,
  )),
};

/** For a private repository these links carry a token, which would outlast the turn's own. */
const SIGNED_LINKS = new Set(["tarballUrl", "zipballUrl"]);

/** Where a field with a selection leads, if it may be followed. */
export function stepFrom(place: Place, field: string): Step | undefined {
  return place === "schema" ? "schema" : STEPS[place].get(field);
}

/** Whether a field with no selection may be read. */
export function isReadable(place: Place, field: string): boolean {
  return field === "__typename" || (LEAVES[place]?.has(field) ?? !SIGNED_LINKS.has(field));
}
