// Each script finds the command being typed by matching words against the known paths, then offers
// that command's subcommands, options, or the choices of the option before the cursor.
import type { OptionEntry, Page } from "./manual.ts";

export function bashCompletion(pages: Page[]): string {
  const [{ name }] = pages;
  const offer = (words: string[]): string => `words=${quote(words.join(" "))}`;
  return `_${name}() {
  local at=${name} word words= last=\${COMP_WORDS[COMP_CWORD-1]} current=\${COMP_WORDS[COMP_CWORD]}
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
${descend(pages)}
  done
  case "$at:$last" in
${valueCases(pages, ({ choices }) => offer(choices))}
${
    pages.map((page) =>
      `    ${quote(`${page.path}:`)}*) ${offer(entries(page).map(([word]) => word))} ;;`
    ).join("\n")
  }
  esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _${name} ${name}
`;
}

export function zshCompletion(pages: Page[]): string {
  const [{ name }] = pages;
  const value = ({ choices, takesPath }: OptionEntry): string =>
    takesPath ? "_files" : `compadd -- ${choices.map(quote).join(" ")}`;
  const offer = (page: Page): string => {
    const items = entries(page).map(([word, description]) => quote(`${word}:${description}`));
    return `items=(${items.join(" ")}); _describe ${name} items`;
  };
  return `#compdef ${name}
local at=${name} word
local -a items
for word in "\${(@)words[2,CURRENT-1]}"; do
${descend(pages)}
done
case "$at:\${words[CURRENT-1]}" in
${valueCases(pages, value)}
${pages.map((page) => `    ${quote(`${page.path}:`)}*) ${offer(page)} ;;`).join("\n")}
esac
`;
}

export function fishCompletion(pages: Page[]): string {
  const [{ name }] = pages;
  const text = (value: string): string => `'${value.replace(/[\\']/g, "\\$&")}'`;
  const lines = pages.flatMap((page) => {
    const start = `complete -c ${name} -n "__${name}_at ${text(page.path)}"`;
    return [
      ...page.subcommands.map(({ name, summary }) => `${start} -a ${name} -d ${text(summary)}`),
      ...page.options.map(({ long, short, takesValue, takesPath, choices, description }) =>
        [
          start,
          long && `-l ${long.slice(2)}`,
          short && `-s ${short.slice(1)}`,
          takesValue && (takesPath ? "-r -F" : "-x"),
          choices.length > 0 && `-a ${text(choices.join(" "))}`,
          `-d ${text(description)}`,
        ].filter(Boolean).join(" ")
      ),
    ];
  });
  return `function __${name}_at
    set -l at ${name}
    for word in (commandline -opc)[2..]
        contains -- "$at $word" ${
    pages.slice(1).map(({ path }) => text(path)).join(" ")
  }; and set at "$at $word"
    end
    test "$at" = "$argv[1]"
end
complete -c ${name} -f
${lines.join("\n")}
`;
}

function descend(pages: Page[]): string {
  const paths = pages.slice(1).map(({ path }) => quote(path)).join("|");
  return `    case "$at $word" in ${paths}) at="$at $word" ;; esac`;
}

function valueCases(pages: Page[], action: (option: OptionEntry) => string): string {
  return pages.flatMap(({ path, options }) =>
    options.filter(({ takesValue }) => takesValue)
      .map((option) =>
        `    ${quote(`${path}:${option.long ?? option.short}`)}) ${action(option)} ;;`
      )
  ).join("\n");
}

function entries({ subcommands, options }: Page): [word: string, description: string][] {
  return subcommands.length > 0
    ? subcommands.map(({ name, summary }) => [name, summary])
    : options.map(({ long, short, description }) => [(long ?? short)!, description]);
}

function quote(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
