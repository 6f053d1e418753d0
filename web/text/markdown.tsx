// Markdown becomes elements from a fixed list. No text is ever parsed as HTML.
import { type ComponentChild, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Square, SquareCheck } from "lucide-preact";
import { splitMentions } from "../../core/text/mentions.ts";
import { type Space, useSpace } from "../space.ts";
import { Code } from "./code.tsx";
import { Image } from "./image.tsx";
import { Link } from "./link.tsx";
import { mentioned } from "./mentions.ts";
import { type MarkdownNode, parseMarkdown } from "./parse.ts";

const PLAIN_TAGS = /^(p|blockquote|ul|thead|tbody|tr|strong|em|s)$/;
const TASK = /^\[([ xX])\] /;
/** The page's own headings take the levels above. */
const HIGHEST_HEADING = 3;

export function Markdown({ text }: { text: string }): VNode {
  const space = useSpace();
  const content = useMemo(
    () => parseMarkdown(text).map((node) => draw(node, space)),
    [text, Object.values(space.names).join()],
  );
  return <div class="markdown">{content}</div>;
}

function draw({ token, children }: MarkdownNode, space: Space): ComponentChild {
  const { type, tag, content } = token;
  const attribute = (name: string): string => String(token.attrGet(name) ?? "");
  const box = type === "list_item_open" ? takeCheckbox(children) : undefined;
  const inner = children.map((child) => draw(child, space));
  switch (type) {
    case "text":
      return splitMentions(content).map((part, at) =>
        mentioned(space, part) ? <b key={at} class="mention">{part}</b> : part
      );
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    case "code_inline":
      return <code>{content}</code>;
    case "fence":
    case "code_block":
      return <Code text={content.replace(/\n$/, "")} language={token.info.trim().split(/\s/)[0]} />;
    case "link_open":
      return <Link to={attribute("href")}>{inner}</Link>;
    case "image":
      return <Image source={attribute("src")} alt={content} />;
    case "heading_open":
      return h(`h${Math.min(6, Number(tag[1]) + HIGHEST_HEADING - 1)}`, { class: tag }, inner);
    case "ordered_list_open":
      return <ol start={Number(attribute("start") || 1)}>{inner}</ol>;
    case "list_item_open":
      return <li class={box && "task"}>{box}{inner}</li>;
    case "table_open":
      return (
        <div class="scrolls" tabIndex={0}>
          <table>{inner}</table>
        </div>
      );
    case "th_open":
    case "td_open":
      return h(tag, { class: /center|right/.exec(attribute("style"))?.[0] }, inner);
    default:
      return PLAIN_TAGS.test(tag) && !token.hidden ? h(tag, {}, inner) : inner;
  }
}

/** Removes `[ ]` or `[x]` from the start of a list item, and gives the box to show instead. */
function takeCheckbox([paragraph]: MarkdownNode[]): VNode | undefined {
  const first = paragraph?.children[0]?.children[0]?.token;
  const mark = first?.type === "text" && TASK.exec(first.content)?.[1];
  if (!mark) return undefined;
  first.content = first.content.replace(TASK, "");
  const [Icon, label] = mark === " " ? [Square, "Not done"] : [SquareCheck, "Done"];
  return <Icon role="img" aria-label={label} />;
}
