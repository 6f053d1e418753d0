import assert from "node:assert/strict";
import { LARGE_PDS_ACCOUNTS } from "../../core/pds/firehose.ts";
import { createAccount } from "../../rig/accounts.ts";
import { until } from "../../rig/until.ts";
import { asClient, foundSpace, grant, interceptFetch, openWorkspace, say, serve } from "./team.ts";

/** Stands in for Jetstream, a hosted service: version 1's `/subscribe` with `requireHello`. */
function startJetstream() {
  const clients = [];
  const server = serve((request) => {
    const { socket, response } = Deno.upgradeWebSocket(request);
    const client = { socket, url: new URL(request.url), filter: undefined };
    socket.onmessage = ({ data }) => {
      const { type, payload } = JSON.parse(data);
      if (type === "options_update") client.filter = payload;
    };
    clients.push(client);
    return response;
  });
  return Object.assign(server, { clients });
}

const commitBy = (did) =>
  JSON.stringify({ did, time_us: 1, kind: "commit", commit: { operation: "create" } });

const withAccounts = (count) =>
  interceptFetch((url, send) =>
    url.pathname.endsWith("listRepos") ? Response.json({ repos: Array(count).fill({}) }) : send()
  );

Deno.test("a small PDS's own stream wakes the reader for members' Radial records alone", async () => {
  using _ = withAccounts(LARGE_PDS_ACCOUNTS - 1);
  const [member, stranger, late] = await Promise.all(
    ["a", "a", "b"].map((host) => createAccount(host)),
  );
  const { founder, space } = await foundSpace(member);
  await using workspace = openWorkspace();
  const bus = await workspace.bus(space);
  await bus.sync();
  // The PDS sends events a moment after they happen, so let those of the set-up pass first.
  const wakes = [];
  bus.watch({ signal: new AbortController().signal, onWake: (did) => wakes.push(did) });
  await until(() => wakes.includes(undefined));
  await say(founder, space, "marker");
  await until(() => wakes.includes(founder.did));
  wakes.length = 0;

  await say(stranger, space, "not a member");
  await asClient(member, "repo.createRecord", {
    repo: member.did,
    collection: "app.example.like",
    record: {},
  });
  await say(founder, space, "news");
  await until(() => wakes.includes(founder.did));
  assert.deepEqual([...new Set(wakes)], [founder.did]);

  await grant(founder, space, late.did);
  await bus.sync();
  await until(() => wakes.includes(undefined));
  wakes.length = 0;
  await say(late, space, "from another PDS");
  await until(() => wakes.includes(late.did));
});

Deno.test("Jetstream wakes the reader, and a large PDS is not followed", async () => {
  using net = withAccounts(LARGE_PDS_ACCOUNTS);
  await using jetstream = startJetstream();
  const { founder, space } = await foundSpace();
  await using workspace = openWorkspace();
  const bus = await workspace.bus(space);
  await bus.sync();
  const stop = new AbortController();
  const wakes = [];
  const options = { signal: stop.signal, onWake: (did) => wakes.push(did) };
  assert.throws(() => bus.watch({ ...options, jetstream: "jetstream" }), /not a Jetstream address/);
  bus.watch({ ...options, jetstream: jetstream.url.replace("http", "ws") });

  const first = await until(() => jetstream.clients.find(({ filter }) => filter));
  assert.equal(first.url.pathname + first.url.search, "/subscribe?requireHello=true");
  assert.deepEqual(first.filter, {
    wantedCollections: ["com.disnetdev.radial.*"],
    wantedDids: [founder.did],
  });
  for (
    const frame of ["not JSON", "null", commitBy("did:web:stranger.example"), commitBy(founder.did)]
  ) first.socket.send(frame);
  await until(() => wakes.includes(founder.did) && net.calls.includes("listRepos"));

  const member = await createAccount("a");
  await grant(founder, space, member.did);
  await bus.sync();
  await until(() => first.filter.wantedDids.includes(member.did));
  first.socket.close();
  const second = await until(() => jetstream.clients[1]?.filter && jetstream.clients[1]);
  assert.deepEqual(second.filter, first.filter);
  assert.deepEqual(wakes.splice(0), [undefined, founder.did, member.did, undefined]);

  second.socket.send(JSON.stringify({ did: member.did, time_us: 2, kind: "identity" }));
  await until(() => wakes.includes(member.did));
  net.calls.length = 0;
  await bus.sync({ only: [member.did] });
  assert.deepEqual(net.calls, [member.did, "getRepo"]);

  stop.abort();
  await until(() => second.socket.readyState === WebSocket.CLOSED);
});
