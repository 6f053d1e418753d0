import type { ComponentChildren, VNode } from "preact";
import { useErrorBoundary, useMemo, useState } from "preact/hooks";
import { exec, useLocation } from "preact-iso/router";
import { Keyboard, KeyRound, Plus, Search, SunMoon } from "lucide-preact";
import { messageOf } from "../../core/errors.ts";
import { useConnection, useRead } from "../live.ts";
import { AttemptsPage } from "../pages/attempts.tsx";
import { GoPage } from "../pages/go.tsx";
import { GoalPage } from "../pages/goals/goal.tsx";
import { GoalsPage } from "../pages/goals/goals.tsx";
import { NewGoalForm } from "../pages/goals/new-goal.tsx";
import { InboxPage } from "../pages/inbox.tsx";
import { MembersPage } from "../pages/members/members.tsx";
import { ProjectPage } from "../pages/project/project.tsx";
import { SchedulesPage } from "../pages/schedules.tsx";
import { StatusPage } from "../pages/status.tsx";
import { SearchPage } from "../pages/search.tsx";
import { SharedLogPage } from "../pages/turns/shared-log.tsx";
import { TurnPage } from "../pages/turns/turn.tsx";
import { TurnsPage } from "../pages/turns/turns.tsx";
import { ReviewPage } from "../review/page.tsx";
import { href, site } from "../server.ts";
import { type Space, SpaceContext } from "../space.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Empty, Notice, Pending } from "../ui/layout.tsx";
import { Sentence } from "../ui/sentence.tsx";
import { Toaster } from "../ui/toast.tsx";
import { type Command, PLACES, useShortcuts } from "./commands.ts";
import { useFreshness } from "./freshness.tsx";
import { useNotifications } from "./notifications.tsx";
import { Palette, Shortcuts } from "./palette.tsx";
import { Sidebar } from "./sidebar.tsx";
import { toggleTheme } from "./theme.ts";

const PAGES: Record<string, (props: { id: string }) => VNode> = {
  "/:space": InboxPage,
  "/:space/inbox": InboxPage,
  "/:space/status": StatusPage,
  "/:space/goals": GoalsPage,
  "/:space/goals/:id": GoalPage,
  "/:space/projects/:id": ProjectPage,
  "/:space/review/:id": ReviewPage,
  "/:space/attempts/:id": AttemptsPage,
  "/:space/schedules": SchedulesPage,
  "/:space/members": MembersPage,
  "/:space/turns": TurnsPage,
  "/:space/turns/:id": TurnPage,
  "/:space/search": SearchPage,
  "/:space/logs/:id": SharedLogPage,
  "/:space/go": GoPage,
};

const PARTIAL = "Older goals are still loading, so lists, counts and searches leave them out.";

export function App(): VNode | null {
  const { data, error } = useRead("space", {});
  const trouble = useConnection();
  const { dismissed, cloned, partial } = useFreshness();
  const space = useMemo(
    () =>
      data &&
      { ...data, me: data.members.find(({ did }) => !dismissed && did === data.viewer?.did) },
    [JSON.stringify(data), dismissed],
  );
  if (!space) return error ? <Locked reason={error} /> : null;
  return (
    <SpaceContext.Provider value={space}>
      <Shell space={space} trouble={trouble ?? cloned} dismissed={dismissed} partial={partial} />
    </SpaceContext.Provider>
  );
}

export function Locked(
  { reason, children }: { reason: string; children?: ComponentChildren },
): VNode {
  return (
    <main>
      <Empty icon={KeyRound} title="Radial cannot open this">
        <p>
          <Sentence text={reason} />
        </p>
        {children}
      </Empty>
    </main>
  );
}

function Shell(
  { space, trouble, dismissed, partial }: {
    space: Space;
    trouble?: string;
    dismissed?: string;
    partial?: boolean;
  },
): VNode {
  const { path, route } = useLocation();
  const [dialog, setDialog] = useState<"palette" | "shortcuts" | "goal">();
  const close = (): void => setDialog(undefined);
  const commands: Command[] = [
    ...space.me && space.projects.length > 0
      ? [{ label: "New goal", icon: Plus, keys: "c", run: () => setDialog("goal") }]
      : [],
    ...PLACES.map((place) => ({
      ...place,
      label: `Go to ${place.label}`,
      run: () => route(href(place.path)),
    })),
    { label: "Search everything", icon: Search, keys: "g f", run: () => route(href("/search")) },
    { label: "Switch theme", icon: SunMoon, run: toggleTheme },
    { label: "Keyboard shortcuts", icon: Keyboard, keys: "?", run: () => setDialog("shortcuts") },
  ];
  useNotifications(space, route);
  useShortcuts(commands, () => setDialog("palette"));
  return (
    <>
      <Sidebar onPalette={() => setDialog("palette")} onShortcuts={() => setDialog("shortcuts")} />
      <main>
        {trouble && <Notice tone="red" alert text={trouble} />}
        {!space.me && (
          <Notice tone="grey" text={dismissed ?? whyReadOnly(space)}>
            {site && !space.viewer && (
              <span class="phone-only">
                <Button onClick={site.signIn}>Sign in</Button>
              </span>
            )}
          </Notice>
        )}
        {partial && <Notice tone="grey" text={PARTIAL} />}
        <CurrentPage key={path} path={path} />
      </main>
      {dialog === "palette" && <Palette commands={commands} onClose={close} />}
      {dialog === "shortcuts" && <Shortcuts commands={commands} onClose={close} />}
      {dialog === "goal" && (
        <Dialog title="New goal" onClose={close}>
          <NewGoalForm onClose={close} />
        </Dialog>
      )}
      <Toaster />
    </>
  );
}

function CurrentPage({ path }: { path: string }): VNode {
  const [error] = useErrorBoundary();
  if (error) return <Pending error={messageOf(error)} />;
  for (const [pattern, Page] of Object.entries(PAGES)) {
    const match = exec(`/space${path.slice(href("").length)}`, pattern);
    if (match) return <Page id={match.params.id} />;
  }
  return <Pending error="There is no page at this address." />;
}

function whyReadOnly({ viewer }: Space): string {
  if (site) {
    return viewer
      ? `${viewer.name} is not a member of this space. To work here, ask an admin to add you.`
      : "You are reading a public space. Members sign in to work here.";
  }
  return viewer
    ? `You can only read here, as ${viewer.name} is not a member. Ask an admin, or choose another \`--profile\`.`
    : "You can only read here. To write, sign in with `radial auth login`.";
}
