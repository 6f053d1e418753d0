import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { readPicture } from "../../core/picture.ts";

/** Each side is in base64. */
export function Pictures({ before, after }: { before?: string; after?: string }): VNode {
  return (
    <div class="pictures">
      {before && <Picture label="Before" tone="red" base64={before} />}
      {after && <Picture label="After" tone="green" base64={after} />}
    </div>
  );
}

function Picture({ label, tone, base64 }: Record<"label" | "tone" | "base64", string>): VNode {
  const [url, setUrl] = useState<string>();
  const [detail, setDetail] = useState("");
  useEffect(() => {
    // Its bytes decide its type, so none is ever markup.
    readPicture("it", [Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]).then(
      ({ bytes, mimeType: type }) =>
        setUrl(URL.createObjectURL(new Blob([bytes as BlobPart], { type }))),
      () => setDetail("not a picture"),
    );
  }, [base64]);
  useEffect(() => () => url && URL.revokeObjectURL(url), [url]);
  return (
    <figure class={tone}>
      {url && (
        <img
          src={url}
          alt={`The picture ${label.toLowerCase()} the change`}
          onLoad={({ currentTarget: it }) => setDetail(`${it.naturalWidth} × ${it.naturalHeight}`)}
        />
      )}
      <figcaption>
        <b>{label}</b> <span class="muted">{detail}</span>
      </figcaption>
    </figure>
  );
}
