import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { useRead } from "../live.ts";
import { href } from "../server.ts";
import { Pending } from "../ui/layout.tsx";

/** Leads from a record's id or URI to the page that shows it. */
export function GoPage(): VNode {
  const { query, route } = useLocation();
  const { data, error, outdated } = useRead("place", { name: query.to ?? "" });
  useLayoutEffect(() => void (data && !outdated && route(href(data), true)), [data, outdated]);
  return <Pending error={error} />;
}
