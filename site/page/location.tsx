import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { LocationProvider, type useLocation } from "preact-iso/router";
import { href } from "../../web/server.ts";

/** A space's own link opens its goals. */
function here(): string {
  const bare = location.hash.replace(/\/$/, "") === href("");
  if (bare) history.replaceState(null, "", href("/goals"));
  return location.hash;
}

/** Gives the app's router its address from the fragment. */
export function FragmentLocation({ children }: { children: ComponentChildren }): VNode {
  const [url, setUrl] = useState(here);
  useLayoutEffect(() => addEventListener("hashchange", () => setUrl(here())), []);
  const value = useMemo((): ReturnType<typeof useLocation> => ({
    url,
    path: url.replace(/\/*(\?.*)?$/, ""),
    query: Object.fromEntries(new URLSearchParams(/\?.*/.exec(url)?.[0])),
    route(to, replace): void {
      history[replace ? "replaceState" : "pushState"](null, "", to);
      setUrl(here());
    },
    back: () => history.back(),
    forward: () => history.forward(),
  }), [url]);
  return <LocationProvider.ctx.Provider value={value}>{children}</LocationProvider.ctx.Provider>;
}
