import type { ComponentChild, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { withoutEscapes } from "../../core/text/terminal.ts";

/** Longer code is shown plain, since some grammars take quadratic time. */
const MAX_HIGHLIGHTED_LENGTH = 20_000;

export function Code({ text: given, language }: { text: string; language?: string }): VNode {
  const text = withoutEscapes(given);
  const [coloured, setColoured] = useState<{ text: string; content: ComponentChild }>();
  useEffect(() => {
    if (!language || text.length > MAX_HIGHLIGHTED_LENGTH) return;
    import("./highlight.tsx")
      .then(({ highlight }) => setColoured({ text, content: highlight(text, language) }))
      .catch(() => setColoured(undefined));
  }, [text, language]);
  return (
    <pre
      class="code"
      tabIndex={0}
    ><code>{coloured?.text === text ? coloured.content : text}</code></pre>
  );
}
