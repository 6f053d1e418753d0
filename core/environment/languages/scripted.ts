import { type Folder, string, table } from "../folder.ts";
import type { Findings } from "../language.ts";

export function ruby(folder: Folder): Findings | undefined {
  const file = "Gemfile";
  if (!folder.has(file)) return undefined;
  const version = /^[ \t]*ruby[ (]+["']([^"'#]+)["']/m.exec(folder.text(file))?.[1];
  const rake = folder.has("Rakefile") ? "bundle exec rake test" : undefined;
  return {
    tools: [{ name: "ruby", version, file }],
    install: {
      command: "bundle install",
      program: "bundle",
      file: folder.find("Gemfile.lock") ?? file,
    },
    test: folder.has(".rspec") ? "bundle exec rspec" : rake,
  };
}

export function php(folder: Folder): Findings | undefined {
  const file = "composer.json";
  if (!folder.has(file)) return undefined;
  const manifest = folder.json(file);
  // Composer's `~8.1` allows 8.2, as npm's `^8.1` does.
  const version = string(table(manifest.require).php)?.replace(/~(\d+\.\d+)(?![.\d])/g, "^$1")
    .replace(/\|+/g, "||");
  const tools = [{ name: "php", version, file }, { name: "composer", file }];
  const lockfile = folder.find("composer.lock");
  if (!lockfile && folder.within(file)) return { tools };
  const phpunit = folder.find("phpunit.xml", "phpunit.xml.dist") && "vendor/bin/phpunit";
  return {
    tools,
    install: {
      command: "composer install --no-interaction",
      program: "composer",
      file: lockfile ?? file,
      // The class map is made from the sources.
      builds: true,
    },
    test: table(manifest.scripts).test ? "composer test" : phpunit,
  };
}
