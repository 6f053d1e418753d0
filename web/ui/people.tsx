import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Bot } from "lucide-preact";
import type { Provenance } from "../../core/fold/views.ts";
import { dollars } from "../../core/text/money.ts";
import { age, tintOf, tokensOf } from "../format.ts";
import { nameIn, useSpace } from "../space.ts";

const CLOCK_MS = 30_000;

interface PersonProps {
  did: string;
  /** For someone who is not a member. */
  name?: string;
}

export function Avatar({ did, name }: PersonProps): VNode {
  const space = useSpace();
  const agent = space.members.some((member) => member.did === did && member.kind === "agent");
  const shown = nameIn(space, did, name);
  return (
    <span
      class={`avatar ${agent ? "agent" : ""} ${tintOf(shown)}`}
      title={shown}
      aria-hidden="true"
    >
      {agent ? <Bot /> : [...shown][0]}
    </span>
  );
}

export function Name({ did, name }: PersonProps): VNode {
  return <bdi class="name clip" title={did}>{nameIn(useSpace(), did, name)}</bdi>;
}

export function Person(props: PersonProps): VNode {
  return (
    <span class="person">
      <Avatar {...props} />
      <Name {...props} />
    </span>
  );
}

export function Time({ at }: { at: string }): VNode {
  const [, tick] = useState({});
  useEffect(() => {
    const timer = setInterval(() => tick({}), CLOCK_MS);
    return () => clearInterval(timer);
  }, []);
  return <time class="muted" dateTime={at} title={new Date(at).toString()}>{age(at)}</time>;
}

/** Which model did something, and at what cost. */
export function Cost({ model, usage }: Provenance): VNode | null {
  const cost = usage?.costMicroUsd;
  const parts = [model, usage && tokensOf(usage), cost !== undefined && dollars(cost)];
  const text = parts.filter(Boolean).join(" · ");
  return text ? <span class="muted clip">{text}</span> : null;
}
