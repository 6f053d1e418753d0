// Stand-ins for two hosted services, which both learn of every public record from the network.
import { serve } from "../pds/team.ts";

const CORS = { "access-control-allow-origin": "*" };

/** Constellation's `getBacklinks`, over the records in `known`. */
export function startBacklinks() {
  const known = [];
  const server = serve((request) => {
    const { pathname, searchParams } = new URL(request.url);
    const { subject, source, limit = 16, cursor = 0 } = Object.fromEntries(searchParams);
    if (pathname !== "/xrpc/blue.microcosm.links.getBacklinks") {
      return new Response(null, { status: 404, headers: CORS });
    }
    if (!subject || !source?.includes(":") || limit > 100) {
      return new Response(null, { status: 400, headers: CORS });
    }
    const [wanted, path] = source.split(":");
    const all = known.toReversed().flatMap(({ uri, value }) => {
      const [did, collection, rkey] = uri.split("/").slice(2);
      return collection === wanted && value[path] === subject ? { did, collection, rkey } : [];
    });
    const end = Number(cursor) + Number(limit);
    return Response.json({
      total: all.length,
      records: all.slice(Number(cursor), end),
      cursor: end < all.length ? String(end) : null,
    }, { headers: CORS });
  });
  return Object.assign(server, { known });
}

/** Jetstream's `/subscribe`, for a filter in the URL: it replays from `cursor`, and then goes on. */
export function startJetstream() {
  const [events, listeners] = [[], new Set()];
  const server = serve((request) => {
    const query = new URL(request.url).searchParams;
    const { socket, response } = Deno.upgradeWebSocket(request);
    const offer = (event) => {
      const wanted = query.getAll("wantedCollections").includes(event.commit.collection);
      if (wanted && socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(event));
    };
    socket.onopen = () => {
      events.filter(({ time_us }) => time_us >= (query.get("cursor") ?? Infinity)).forEach(offer);
      listeners.add(offer);
    };
    return response;
  });
  const tell = ({ uri, cid, value: record }) => {
    const [did, collection, rkey] = uri.split("/").slice(2);
    const commit = { operation: "create", collection, rkey, record, cid };
    events.push({ did, time_us: Date.now() * 1000, kind: "commit", commit });
    for (const offer of listeners) offer(events.at(-1));
  };
  return Object.assign(server, { tell });
}
