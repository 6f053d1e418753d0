import { type Folder, string, table } from "../folder.ts";
import type { Findings, Wish } from "../language.ts";

/** Before this version, the `go` line named the language and not a release to build with. */
const FIRST_GO_WITH_TOOLCHAINS = 21;

export function go(folder: Folder): Findings | undefined {
  const file = folder.find("go.work", "go.mod");
  if (!file) return undefined;
  const text = folder.text(file);
  if (file === "go.mod" && !/^\s*module\b/m.test(text)) {
    throw folder.malformed(file, "it names no module");
  }
  const version = /^toolchain[ \t]+go(\S+)/m.exec(text)?.[1] ?? /^go[ \t]+(\S+)/m.exec(text)?.[1];
  const old = Number(version?.split(".")[1]) < FIRST_GO_WITH_TOOLCHAINS;
  return {
    tools: [{ name: "go", version: old ? `>=${version}` : version, orNewer: true, file }],
    install: /^\s*require\b/m.test(folder.text("go.mod"))
      ? { command: "go mod download", program: "go", file: "go.mod" }
      : undefined,
    test: folder.has("go.mod") ? "go test ./..." : undefined,
  };
}

export function rust(folder: Folder): Findings | undefined {
  const file = "Cargo.toml";
  if (!folder.has(file)) return undefined;
  const manifest = folder.toml(file);
  const oldest = string(table(manifest.package)["rust-version"]) ??
    string(table(manifest, "workspace", "package")["rust-version"]);
  const tools = [{ name: "rust", version: oldest && `>=${oldest}`, file }];
  const locked = folder.has("Cargo.lock");
  if (!locked && folder.within(file)) return { tools };
  return {
    tools,
    install: { command: "cargo fetch", program: "cargo", file: locked ? "Cargo.lock" : file },
    test: "cargo test",
  };
}

/** C and C++. The compilers and make are in the image. */
export function native(folder: Folder): Findings | undefined {
  const using = (file: string, names: string[], test: string): Findings | undefined =>
    folder.has(file) && !folder.within(file)
      ? { tools: names.map((name): Wish => ({ name, file })), test }
      : undefined;
  return using(
    "CMakeLists.txt",
    ["cmake", "ninja"],
    "cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure",
  ) ?? using("meson.build", ["meson"], "meson setup build && meson test -C build") ??
    using("configure.ac", ["autotools"], "autoreconf -i && ./configure && make check");
}

export function make(folder: Folder): Findings | undefined {
  const file = folder.find("GNUmakefile", "makefile", "Makefile");
  const target = file && /^(test|check)[ \t]*:(?!=)/m.exec(folder.text(file))?.[1];
  return target ? { tools: [], test: `make ${target}` } : undefined;
}
