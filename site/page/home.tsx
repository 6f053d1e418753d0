import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Globe, Plus } from "lucide-preact";
import { messageOf } from "../../core/errors.ts";
import { kindOf } from "../../core/records/uri.ts";
import { siteLink, spaceOfLink } from "../../core/site-link.ts";
import { plural } from "../../core/text/plural.ts";
import { DialogButton } from "../../web/ui/dialog.tsx";
import { Field, Form, useDraft } from "../../web/ui/form.tsx";
import { Notice, Page, Section } from "../../web/ui/layout.tsx";
import { Toaster } from "../../web/ui/toast.tsx";
import { AccountButton } from "./account.tsx";
import type { FoundSpaces } from "./spaces.ts";
import { viewer } from "./viewer.ts";
import { visits } from "./visits.ts";

/** The site with no space open. */
export function Home(): VNode {
  const did = viewer();
  const [found, setFound] = useState<Partial<FoundSpaces> & { error?: string }>();
  useEffect(() => {
    if (!did) return setFound({});
    import("./spaces.ts").then(({ findSpaces }) => findSpaces(did))
      .then(setFound, (error) => setFound({ error: messageOf(error) }));
  }, []);
  const spaces = new Map([...visits(), ...found?.spaces ?? []].map(({ uri, name }) => [uri, name]));
  const create = did && (
    <DialogButton icon={Plus} text="New space" title="New space">
      {(close) => <NewSpaceForm did={did} onClose={close} />}
    </DialogButton>
  );
  return (
    <main>
      <Page title="Spaces" actions={<AccountButton />}>
        <div class="scroller" tabIndex={0}>
          <div class="column" aria-busy={!found}>
            <Section title="Your spaces" actions={create}>
              {found?.error && <Notice tone="red" alert text={found.error} />}
              {spaces.size > 0 && (
                <div class="card rows">
                  {[...spaces].map(([uri, name]) => (
                    <a key={uri} class="line" href={siteLink("", uri)}>
                      <Globe class="faint" />
                      <span class="clip grow">{name}</span>
                    </a>
                  ))}
                </div>
              )}
              {!did && <p class="hint">Sign in to find your spaces, or to create one.</p>}
              {did && !found && <p class="hint">Looking for your spaces…</p>}
              {did && found && (
                <p class="hint">If you have just been added to a space, ask for its link.</p>
              )}
              {!!found?.closed && (
                <Notice
                  tone="grey"
                  text={`You have joined ${
                    plural(found.closed, "private space")
                  }, which only \`radial web\` opens.`}
                />
              )}
            </Section>
            <Section title="Open a public space">
              <OpenForm />
            </Section>
          </div>
        </div>
      </Page>
      <Toaster />
    </main>
  );
}

function OpenForm(): VNode {
  const [text, setText] = useState("");
  const open = (): Promise<void> => {
    const uri = spaceOfLink(text) ?? text.trim().split("#")[0];
    if (kindOf(uri) === "space") return Promise.resolve(location.assign(siteLink("", uri)));
    throw new Error("That names no space; ask a member for what `radial space link` prints.");
  };
  return (
    <Form name="Open a space" action="Open" onSubmit={open}>
      <Field label="Its link or URI" hint="Reading needs no account.">
        <input required value={text} onInput={(event) => setText(event.currentTarget.value)} />
      </Field>
    </Form>
  );
}

function NewSpaceForm({ did, onClose }: { did: string; onClose(): void }): VNode {
  const draft = useDraft("space", { name: "", description: "" });
  const create = async (): Promise<void> => {
    const uri = await (await import("./spaces.ts")).foundSpace(did, draft.values);
    location.assign(siteLink("", uri));
  };
  return (
    <Form name="New space" action="Create" draft={draft} onSubmit={create} onClose={onClose}>
      <Field label="Name">
        <input required {...draft.field("name")} />
      </Field>
      <Field label="Description">
        <input {...draft.field("description")} />
      </Field>
      <Notice
        tone="amber"
        text="Anyone can read a space that is made here. For a private one, use `radial space create --private`."
      />
    </Form>
  );
}
