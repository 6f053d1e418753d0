import { page } from "../../core/operations/operation.ts";
import { ForcibleError } from "../merge/landing.ts";
import type { Scope, WritingScope } from "../scope.ts";

/** It uses this machine's git and forge login, so it is no operation. */
export const mergeArtifact = {
  writes: true,
  ...page(
    ({ z, text }) => ({
      artifact: text,
      method: z.enum(["merge", "squash", "rebase"]),
      force: z.boolean(),
      deleteBranch: z.boolean(),
      closeGoal: z.boolean(),
    }),
    async (scope: Scope, { deleteBranch, closeGoal, ...input }) =>
      await (await import("../merge/merge.ts")).merge(scope as WritingScope, {
        ...input,
        deleteBranch: () => deleteBranch,
        closeGoal: () => closeGoal,
      }).catch((error) => {
        if (error instanceof ForcibleError) return { obstacles: error.obstacles };
        throw error;
      }),
  ),
};
