import type { VNode } from "preact";
import { whyNoChange } from "../../core/change/wording.ts";
import type { ArtifactView } from "../../core/fold/views.ts";
import { plural } from "../../core/text/plural.ts";
import { searchOf } from "../query.ts";
import { Counts } from "../review/file.tsx";
import { Visible } from "../review/paint.tsx";
import { href } from "../server.ts";
import { Notice } from "../ui/layout.tsx";

const SHOWN = 8;

/** The first few files that an implementation changes, each leading to its diff. */
export function FileList({ artifact }: { artifact: ArtifactView }): VNode {
  const missing = whyNoChange(artifact);
  if (missing) return <Notice tone="grey" text={missing} />;
  const page = href(`/review/${artifact.id}`);
  const more = artifact.diffstat!.count - SHOWN;
  return (
    <div class="file-list" role="group" aria-label="Changed files">
      {artifact.change!.files.slice(0, SHOWN).map((file) => (
        <a key={file.path} href={page + searchOf({ file: file.path })}>
          <code class="clip grow">
            <Visible text={file.path} />
          </code>
          {file.status !== "modified" && <span class="muted">{file.status}</span>}
          <Counts {...file} />
        </a>
      ))}
      {more > 0 && <a class="muted" href={page}>and {plural(more, "more file")}</a>}
    </div>
  );
}
