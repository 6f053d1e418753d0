import type { VNode } from "preact";
import { useRead } from "../live.ts";
import { Notice } from "../ui/layout.tsx";
import { LEASE_POLL_MS } from "./request.tsx";

/** Why a version's pending checks are not running, if its daemon has said. */
export function ChecksDelay({ artifact }: { artifact: string }): VNode | null {
  const { data: delay, outdated } = useRead("checksDelay", { artifact }, LEASE_POLL_MS);
  if (!delay || outdated) return null;
  return (
    <Notice tone={delay.attention ? "amber" : "grey"} text={`The checks wait: ${delay.text}`} />
  );
}
