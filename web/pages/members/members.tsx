import type { VNode } from "preact";
import { Link as LinkIcon, UserPlus } from "lucide-preact";
import { capableAgents } from "../../../core/claims/rank.ts";
import { messageOf } from "../../../core/errors.ts";
import type { MemberView } from "../../../core/fold/views.ts";
import { capitalised, typeTitle } from "../../format.ts";
import { write } from "../../live.ts";
import { useQuery } from "../../query.ts";
import { nameIn, useSpace } from "../../space.ts";
import { DialogButton } from "../../ui/dialog.tsx";
import { Checkbox } from "../../ui/form.tsx";
import { Page, Section, Some } from "../../ui/layout.tsx";
import { Avatar, Name, Time } from "../../ui/people.tsx";
import { SearchBox } from "../../ui/search-box.tsx";
import { toast } from "../../ui/toast.tsx";
import { DepartureButton, FormerMembers } from "./departure.tsx";
import { Devices, RenameButton } from "./devices.tsx";
import { Directions, Invitation } from "./invite.tsx";

const SEARCHED_FROM = 10;
const AGENTS_NAMED = 2;
const TURN_TYPES = [
  { name: "review", description: "An agent's opinion of a version" },
  { name: "answer", description: "A reply to a question in a thread" },
];

export function MembersPage(): VNode {
  const space = useSpace();
  const query = useQuery();
  const text = query.get("q") ?? "";
  const admin = space.me?.role === "admin";
  const found = space.members.filter(({ did }) =>
    `${nameIn(space, did)} ${did}`.toLowerCase().includes(text.trim().toLowerCase())
  );
  const [humans, agents] = ["human", "agent"].map((kind) => found.filter((it) => it.kind === kind));
  const actions = (
    <>
      <DialogButton icon={LinkIcon} text="How to join" title="Join from another machine">
        {() => <Directions kind="human" />}
      </DialogButton>
      {admin && (
        <DialogButton
          look="primary"
          icon={UserPlus}
          text="Invite"
          title="Invite a member"
          hotkey="i"
        >
          {(close) => <Invitation onClose={close} />}
        </DialogButton>
      )}
    </>
  );
  return (
    <Page title="Members" actions={actions}>
      <div class="scroller" tabIndex={0}>
        <div class="column">
          {space.members.length > SEARCHED_FROM && (
            <SearchBox
              label="Search members"
              value={text}
              onChange={(q) => query.set({ q })}
            />
          )}
          <Members title="People" members={humans} none="Nobody matches." />
          <Members
            title="Agents"
            members={agents}
            none={text
              ? "No agent matches."
              : "No agents yet. Invite an agent's account, and have its operator run radiald."}
          />
          <FormerMembers />
          <Coverage />
          {space.private && <Devices />}
          {!space.private && (
            <Section title="Guests">
              <Checkbox
                checked={space.guestComments}
                disabled={!admin}
                onChange={(enabled) =>
                  write("setGuestComments", { enabled }).catch((error) =>
                    toast(messageOf(error), "failure")
                  )}
              >
                Invite comments from guests on each goal
              </Checkbox>
            </Section>
          )}
        </div>
      </div>
    </Page>
  );
}

function Members(
  { title, members, none }: { title: string; members: MemberView[]; none: string },
): VNode {
  return (
    <Section title={title} count={members.length}>
      {members.length === 0 ? <p class="hint">{none}</p> : (
        <div class="card rows">
          <Some of={members}>{(member) => <Member key={member.did} member={member} />}</Some>
        </div>
      )}
    </Section>
  );
}

function Member({ member: { did, kind, role, founder, grants } }: { member: MemberView }): VNode {
  const space = useSpace();
  const { me } = space;
  const profiles = space.agents.filter(({ author }) => author === did);
  return (
    <div class="member">
      <Avatar did={did} />
      <div class="grow">
        <div class="row">
          <Name did={did} />
          {did === me?.did && <span class="muted">you</span>}
          {did.startsWith("did:key:") && (me?.role === "admin" || me?.did === did) && (
            <RenameButton did={did} />
          )}
        </div>
        {founder && <p class="muted">Founded the space</p>}
        {grants.map((grant) => (
          <p key={grant.uri} class="row tight wrap muted">
            Made {grant.role} by <Name did={grant.author} /> <Time at={grant.createdAt} />
          </p>
        ))}
        {kind === "agent" && profiles.length === 0 && (
          <p class="muted">Its daemon has not run yet, so it takes no work.</p>
        )}
        {profiles.map(({ uri, profile, harness, artifactTypes }) => (
          <p key={uri} class="row wrap profile">
            <span class="ref">
              <span class="clip">{profile} · {harness}</span>
            </span>
            {artifactTypes.map((type) => <span key={type} class="badge grey">{type}</span>)}
          </p>
        ))}
      </div>
      <span class={`badge ${role === "admin" ? "violet" : "grey"}`}>
        {founder ? "Founder" : capitalised(role)}
      </span>
      <div class="member-action">
        {!founder && (me?.role === "admin" || me?.did === did) && <DepartureButton did={did} />}
      </div>
    </div>
  );
}

function Coverage(): VNode {
  const { types, agents } = useSpace();
  return (
    <Section title="Who takes what">
      <div class="card rows">
        {[...types, ...TURN_TYPES].map(({ name, description }) => {
          const able = capableAgents(agents, name);
          return (
            <div key={name} class="line">
              <b class="type-name clip">{typeTitle(name)}</b>
              <span class="muted clip grow wide-only">{description}</span>
              {able.length === 0 && <span class="badge amber">Nobody</span>}
              {able.slice(0, AGENTS_NAMED).map((did) => <Name key={did} did={did} />)}
              {able.length > AGENTS_NAMED && (
                <span class="muted">+{able.length - AGENTS_NAMED}</span>
              )}
            </div>
          );
        })}
      </div>
    </Section>
  );
}
