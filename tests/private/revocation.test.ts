import assert from "node:assert/strict";
import * as fc from "fast-check";
import { addMember, removeMember } from "../../core/actions/member.ts";
import { backUpIdentity, restoreIdentity } from "../../core/identity/local.ts";
import { activeKey } from "../../core/private/directory/keyring.ts";
import { readRepos } from "../../core/private/directory/repos.ts";
import { type Envelope, parseEnvelope } from "../../core/private/envelope.ts";
import { admit } from "../../core/private/gate.ts";
import { bareTicket } from "../../core/private/invite.ts";
import { revokeDevice } from "../../core/private/revoke.ts";
import { splitUri } from "../../core/records/uri.ts";
import { until } from "../../rig/until.ts";
import { exchange, NEVER, Person, scenario } from "./people.ts";

const LONG_AGO = { rev: "3222222222222" };
const FAR_AHEAD = { rev: "3zzzzzzzzzzzz" };

const deviceOf = ({ machine, did }: Person) => activeKey(machine.dataDir, did)!.id;
const revoke = async (by: Person, id: string, since?: number) =>
  (await revokeDevice(by.workspace, [by.space.uri], id, { actors: [by.actor], since }))[0];

async function secondMachine(first: Person) {
  const second = new Person();
  const { text } = backUpIdentity(first.machine.dataDir);
  second.actor = await restoreIdentity(second.machine.dataDir, text);
  await second.join(bareTicket(first.space));
  second.take(first.envelopes());
  return second;
}

/** Fay founded the space, and Ann is an admin with a desktop and a newer laptop. */
async function team() {
  const fay = await (await Person.create()).found();
  const desktop = await fay.recruit();
  await addMember(await fay.acting(), { did: desktop.did, kind: "human", role: "admin" });
  await exchange(desktop, fay);
  await desktop.goal("From the desktop");
  const laptop = await secondMachine(desktop);
  const kept = await laptop.goal("From the laptop");
  const friend = await Person.create();
  const grant = await laptop.grant(friend.did);
  await exchange(laptop, fay);
  await exchange(desktop, fay);
  return { fay, desktop, laptop, kept, grant, friend };
}

/** All that someone with the laptop's device key, and no other, might sign. */
async function thefts({ fay, desktop, laptop, kept, grant, friend }, older: string) {
  const sign = await laptop.sealer();
  const { did } = laptop;
  const project = fay.index.space().projects[0].uri;
  const goal = { project, title: "Stolen", body: "" };
  const wipe = (subject: string, device: string) =>
    sign("revokeDevice", { subject, device, prefix: "", kept: [] });
  const own = fay.index.member(did).grants.map(({ uri }) => uri);
  return [
    sign("goal", goal),
    sign("goal", { ...goal, createdAt: "2020-01-01T00:00:00.000Z" }, LONG_AGO),
    sign("goal", goal, { rkey: splitUri(kept.uri).rkey, ...FAR_AHEAD }),
    sign("addMember", { subject: (await Person.create()).did, kind: "human", role: "admin" }),
    sign("removeMember", { grant: grant.uri, subject: friend.did, unsettled: [] }, LONG_AGO),
    ...own.map((grant) => sign("removeMember", { grant, subject: did, unsettled: [] })),
    wipe(did, deviceOf(laptop)),
    wipe(did, older),
    wipe(did, deviceOf(desktop)),
    wipe(fay.did, deviceOf(fay)),
  ];
}

for (const revoker of ["fay", "desktop"] as const) {
  const who = revoker === "fay" ? "an admin" : "its owner";
  scenario(`after ${who} revokes a device, nothing new by it counts in any order`, async () => {
    const people = await team();
    const by = people[revoker];
    const older = deviceOf(people.desktop);
    assert.equal((await revoke(by, deviceOf(people.laptop))).voided, 0);
    assert.deepEqual(by.titles(), ["From the desktop", "From the laptop"]);
    assert.ok(by.index.member(people.friend.did));
    const honest = by.envelopes().map(parseEnvelope);
    const stolen = await thefts(people, older);

    const arrivals = fc.subarray(stolen).chain((some) => {
      const all = [...honest, ...some];
      return fc.shuffledSubarray(all, { minLength: all.length });
    });
    await fc.assert(
      fc.asyncProperty(
        arrivals,
        fc.integer({ min: 1, max: 6 }),
        async (order: Envelope[], size) => {
          const replica = await (await Person.create()).join(bareTicket(by.space));
          replica.space.replica.db.exec("PRAGMA synchronous = OFF");
          for (let at = 0; at < order.length; at += size) {
            admit(replica.space, order.slice(at, at + size));
            if (at % 3 === 0) replica.titles();
          }
          assert.equal(replica.count(), order.length);
          assert.equal(replica.digest(), by.digest());
          replica.space[Symbol.dispose]();
        },
      ),
      { seed: 20270102, numRuns: 30 },
    );
  });
}

scenario("revoking a device", async (t) => {
  await t.step("is refused to an equal, and for the key in use", async () => {
    const { fay, desktop } = await team();
    await assert.rejects(revoke(desktop, deviceOf(fay)), /only its owner or an admin nearer/);
    await assert.rejects(revoke(fay, deviceOf(fay)), /this machine's own key/);
    await assert.rejects(revoke(fay, "0".repeat(24)), /no space here knows/);
  });

  await t.step("with a time voids what came since, however it is dated", async () => {
    const { fay, laptop } = await team();
    const since = Date.now() + 1;
    await until(() => Date.now() > since);
    const project = fay.index.space().projects[0].uri;
    fay.take([
      (await laptop.sealer())("goal", { project, title: "Old", body: "" }, LONG_AGO).bytes,
    ]);
    assert.equal(fay.titles().length, 3);
    assert.equal((await revoke(fay, deviceOf(laptop), since)).voided, 1);
    assert.deepEqual(fay.titles(), ["From the desktop", "From the laptop"]);
    await exchange(laptop, fay);
    await assert.rejects(laptop.goal("More"), /has been revoked/);
  });

  await t.step("outlasts the admin who did it", async () => {
    const { fay, desktop } = await team();
    const bob = await fay.recruit();
    await bob.goal("Bob's");
    await exchange(bob, desktop);
    await revoke(desktop, deviceOf(bob));
    await bob.goal("Stolen");
    await exchange(fay, desktop);
    await exchange(fay, bob);
    await assert.rejects(
      removeMember(await desktop.acting(), { did: desktop.did }),
      /ask the (admin|founder)/,
    );
    await removeMember(await fay.acting(), { did: desktop.did });
    assert.deepEqual(fay.titles(), ["Bob's"]);
  });

  await t.step("keeps more than one record can list", async () => {
    const fay = await (await Person.create()).found();
    const bob = await fay.recruit();
    const sign = await bob.sealer();
    const project = fay.index.space().projects[0].uri;
    const note = (n: number) => sign("message", { project, body: `Note ${n}` });
    const notes = Array.from({ length: 5001 }, (_, n) => note(n));
    fay.take(bob.envelopes());
    admit(fay.space, notes, { verified: new Set(notes.map(({ id }) => id)) });
    assert.equal((await revoke(fay, deviceOf(bob))).kept, 5001);
    fay.take(Array.from({ length: 50 }, (_, n) => note(n).bytes));
    assert.equal(fay.index.target(project)!.messages.length, 5001);
  });

  await t.step("works for an account, from the command line", async () => {
    const fay = await (await Person.create()).found();
    const bob = await Person.signIn();
    await fay.grant(bob.did);
    await exchange(await bob.join(bareTicket(fay.space)), fay);
    await bob.goal("Before");
    const old = deviceOf(bob);
    const sign = await bob.sealer();
    await bob.machine.ok(["device", "rotate"]);
    const { stderr, code } = await bob.machine.radial(["device", "revoke", old.toUpperCase()]);
    assert.match(stderr, /1 record .*[^]*end that session at its PDS/);
    assert.equal(code, 0);
    const project = fay.index.space().projects[0].uri;
    await readRepos(fay.space, [bob.did], NEVER);
    fay.take([sign("goal", { project, title: "After", body: "" }).bytes]);
    await exchange(fay, bob);
    assert.deepEqual(fay.titles(), ["Before"]);
  });
});
