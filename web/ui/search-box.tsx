import type { JSX, VNode } from "preact";
import { Search } from "lucide-preact";

interface SearchBoxProps {
  label: string;
  value: string;
  onChange(text: string): void;
  /** For one that steers a list, in place of the page's own, which `/` leads to. */
  combobox?: Pick<JSX.IntrinsicElements["input"], `aria-${"controls" | "activedescendant"}`> & {
    onKeyDown(event: KeyboardEvent): void;
  };
}

export function SearchBox({ label, value, onChange, combobox }: SearchBoxProps): VNode {
  const common = {
    "aria-label": label,
    placeholder: label,
    value,
    onInput: ({ currentTarget }: { currentTarget: HTMLInputElement }) =>
      onChange(currentTarget.value),
  };
  return (
    <label class={combobox ? "palette-input" : "search"}>
      <Search />
      {combobox
        ? <input {...common} {...combobox} role="combobox" aria-expanded="true" />
        : <input {...common} type="search" aria-keyshortcuts="/" />}
    </label>
  );
}
