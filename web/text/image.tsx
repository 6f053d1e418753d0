import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ImageOff } from "lucide-preact";
import { messageOf } from "../../core/errors.ts";
import { readFile } from "../server.ts";
import { Link } from "./link.tsx";

/** An `image` record's URI, or its id. */
const RECORD = /^(at:\/\/\S+|[a-z2-7]{8})$/;

/** Only a member's `image` record is loaded. Any other address is a link to follow or not. */
export function Image({ source, alt }: { source: string; alt: string }): VNode {
  if (RECORD.test(source)) return <StoredImage key={source} source={source} alt={alt} />;
  return (
    <span class="unloaded">
      <ImageOff />
      <Link to={source}>{alt || "Image"}</Link> (not loaded)
    </span>
  );
}

function StoredImage({ source, alt }: { source: string; alt: string }): VNode {
  const [{ url, error }, setState] = useState<{ url?: string; error?: string }>({});
  useEffect(() => {
    const left = new AbortController();
    readFile(source, left.signal)
      .then((blob) => {
        if (!blob.type.startsWith("image/")) throw new Error("It is not a picture.");
        setState({ url: URL.createObjectURL(blob) });
      })
      .catch((error) => setState({ error: messageOf(error) }));
    return () => left.abort();
  }, []);
  useEffect(() => () => url && URL.revokeObjectURL(url), [url]);
  if (url) return <img src={url} alt={alt} />;
  return (
    <span class="unloaded" title={error}>
      {error && <ImageOff />}
      {alt || "Image"} ({error ? "unavailable" : "loading"})
    </span>
  );
}
