import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import {
  Bookmark,
  ChevronsUpDown,
  FolderGit2,
  Globe,
  Keyboard,
  Lock,
  type LucideIcon,
  Menu,
  Plus,
  Search,
  SunMoon,
} from "lucide-preact";
import { useRead } from "../live.ts";
import { viewUrl } from "../pages/goals/filters.tsx";
import { ProjectForm } from "../pages/project/settings.tsx";
import { href, site } from "../server.ts";
import { useSpace } from "../space.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, DialogButton } from "../ui/dialog.tsx";
import { Some } from "../ui/layout.tsx";
import { Person } from "../ui/people.tsx";
import { PLACES } from "./commands.ts";
import { Freshness } from "./freshness.tsx";
import { Keys, MODIFIER } from "./palette.tsx";
import { toggleTheme } from "./theme.ts";

const MAX_COUNT_SHOWN = 99;

export function Sidebar(
  { onPalette, onShortcuts }: { onPalette(): void; onShortcuts(): void },
): VNode {
  const space = useSpace();
  const { path, query } = useLocation();
  const [unfolded, setUnfolded] = useState(false);
  const menu = useRef<HTMLElement>(null);
  const [switching, setSwitching] = useState(false);
  useEffect(() => setUnfolded(false), [path]);
  useLayoutEffect(() => {
    if (!unfolded) return;
    const fold = ({ key }: KeyboardEvent): void => {
      if (key !== "Escape" || document.querySelector("dialog")) return;
      setUnfolded(false);
      menu.current?.querySelector<HTMLElement>("[aria-expanded]")?.focus();
    };
    // On the window, so that it comes after the shortcut that drops the focus.
    addEventListener("keydown", fold);
    return () => removeEventListener("keydown", fold);
  }, [unfolded]);
  const { name, projects, views, viewer, waiting } = space;
  const view = views.find(({ id }) => id === query.view);
  const here = query.layout === "board" ? `${path}?layout=board` : path;
  const place = view ? undefined : PLACES.findLast((each) => here.startsWith(href(each.path)));
  return (
    <nav class={`sidebar ${unfolded ? "unfolded" : ""}`} aria-label="Main">
      <div class="sidebar-head">
        <button
          type="button"
          class="space-name"
          title="Switch space"
          onClick={() => site ? location.assign("#/") : setSwitching(true)}
        >
          <span class="logo" />
          <b class="clip">{name || "Radial"}</b>
          {space.private && <Lock class="faint" role="img" aria-label="Private" />}
          <ChevronsUpDown class="faint" />
        </button>
        <span ref={menu} class="phone-only row tight">
          <Button look="quiet" icon={Search} label="Search" onClick={onPalette} />
          <Button
            look="quiet"
            icon={Menu}
            label="Menu"
            expanded={unfolded}
            onClick={() => setUnfolded(!unfolded)}
          />
        </span>
      </div>
      <div
        class="sidebar-body"
        onClick={({ target }) => (target as Element).closest("a") && setUnfolded(false)}
      >
        <button type="button" class="finder wide-only" onClick={onPalette}>
          <Search />
          <span class="grow">Search</span>
          <Keys keys={`${MODIFIER} k`} />
        </button>
        {PLACES.map((each) => (
          <Item
            key={each.path}
            url={href(each.path)}
            icon={each.icon}
            label={each.label}
            current={each === place}
          >
            {each.path === "/inbox" && waiting > 0 && (
              <span class="count">
                {waiting > MAX_COUNT_SHOWN ? `${MAX_COUNT_SHOWN}+` : waiting}
              </span>
            )}
          </Item>
        ))}
        <div class="sidebar-group">
          <span class="grow">Projects</span>
          {space.me && (
            <DialogButton look="quiet" icon={Plus} title="New project">
              {(close) => <ProjectForm onClose={close} />}
            </DialogButton>
          )}
        </div>
        <Some of={projects}>
          {({ id, name }) => (
            <Item
              key={id}
              url={href(`/projects/${id}`)}
              icon={FolderGit2}
              label={name}
              current={path === href(`/projects/${id}`)}
            />
          )}
        </Some>
        {views.length > 0 && <div class="sidebar-group">Views</div>}
        <Some of={views}>
          {(each) => (
            <Item
              key={each.id}
              url={viewUrl(space, each)}
              icon={Bookmark}
              label={each.name}
              current={each === view}
            />
          )}
        </Some>
        <div class="sidebar-status">
          <Freshness />
        </div>
        {site && <site.Controls />}
        <div class="sidebar-foot">
          <span class="grow">{viewer && <Person {...viewer} />}</span>
          <span class="wide-only">
            <Button look="quiet" icon={Keyboard} label="Keyboard shortcuts" onClick={onShortcuts} />
          </span>
          <Button look="quiet" icon={SunMoon} label="Switch theme" onClick={toggleTheme} />
        </div>
      </div>
      {switching && <Spaces onClose={() => setSwitching(false)} />}
    </nav>
  );
}

function Item({ url, icon: Icon, label, current, children }: {
  url: string;
  icon: LucideIcon;
  label: string;
  current: boolean;
  children?: ComponentChildren;
}): VNode {
  return (
    <a class="sidebar-item" href={url} aria-current={current ? "page" : undefined}>
      <Icon />
      <span class="clip grow">{label}</span>
      {children}
    </a>
  );
}

function Spaces({ onClose }: { onClose(): void }): VNode {
  const current = useSpace();
  const { data = [] } = useRead("spaces", {});
  return (
    <Dialog title="Spaces on this machine" onClose={onClose}>
      <div class="form">
        <div onClick={onClose}>
          {data.map(({ id, name, private: closed }) => (
            <Item
              key={id}
              url={`/${id}/inbox`}
              icon={closed ? Lock : Globe}
              label={name || id}
              current={id === current.id}
            >
              <span class="muted">{closed ? "Private" : "Public"}</span>
            </Item>
          ))}
        </div>
        <p class="muted">
          Add one with <code>radial space create</code> or <code>radial space join</code>.
        </p>
      </div>
    </Dialog>
  );
}
