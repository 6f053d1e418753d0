// One sandbox's environment is made in three steps, each as early as it can be:
//
//   chooseImage   once there is a checkout, since its base commit may have a devcontainer
//   prepare       once there is a sandbox too: installs what is missing, and finds a cached setup
//   enter         once the checkout is inside: starts the services, and runs or restores the setup
//
// A project that asks for nothing passes through all three without running a command. In a
// standby another `Environment` has taken the steps, and `continues` and `takeOver` stand for them.
import type { RepositoryFiles } from "../../core/environment/files.ts";
import type { EnvironmentSettings } from "../../core/environment/settings.ts";
import { messageOf, RadialError } from "../../core/errors.ts";
import type { CheckResult } from "../../core/records/types.ts";
import { imageFor } from "../config/image.ts";
import { findAllowed } from "../forge/allow.ts";
import type { AllowedRepository } from "../forge/settings.ts";
import type { Checkout } from "../git/tree.ts";
import type { HarnessSource } from "../harness/sources.ts";
import { DEFAULT_IMAGE } from "../image/build.ts";
import type { Runner, Sandbox, SandboxFile } from "../runner/runner.ts";
import { type Blueprint, drawBlueprint, type ImageContents, TURN_IMAGE } from "./blueprint.ts";
import { type CopiedFile, placeCopiedFiles, readCopiedFiles } from "./copied-files.ts";
import type { Environments, ImageChoice } from "./environments.ts";
import { runScript } from "./script.ts";
import { serviceScript, serviceVariables } from "./services.ts";
import { FROM_CACHE, Setup, type SetupReport, type SetupSite } from "./setup.ts";
import { setupKey } from "./setup-key.ts";
import type { StoredToolchain } from "./tool-store.ts";
import type { Toolchain } from "./toolchain.ts";
import { commandsOf, loginProfile, toolVariables } from "./variables.ts";

const CHECK_OUT = "git -c core.hooksPath=/dev/null checkout --quiet --force --detach";

/** The last one drawn for each base commit that `Environments` remembers. */
const blueprints = new WeakMap<
  RepositoryFiles,
  { inputs: string; image: ImageContents; blueprint: Blueprint }
>();

export interface EnvironmentOptions {
  space: string;
  project: EnvironmentSettings & { uri: string; gitUrl: string };
  /**
   * A review is set up at the base commit, so that the code under review has not run when the
   * reviewer starts. A check takes a cached setup only if that cannot change its result.
   */
  use: "turn" | "review" | "check";
  /** It is installed if the image lacks it. */
  harness?: HarnessSource;
  /** For the setup command. */
  timeoutMs: number;
  notice(text: string): void;
}

/** An environment that is ready for the harness or the checks. */
export interface Entered {
  env: Record<string, string>;
  /** To be written before the first command. */
  files: SandboxFile[];
  toolchains: StoredToolchain[];
  services: string[];
  notes: string[];
  /** Sentences on what the repository asks for and did not get. They are among the notes. */
  omitted: string[];
  setup?: {
    shown: string;
    named: boolean;
    /** It ran on another commit. */
    borrowed: boolean;
    /** Absent if the result came from the cache. */
    result?: CheckResult;
  };
}

export class Environment {
  #choice: ImageChoice;
  #blueprint!: Blueprint;
  #toolchains: StoredToolchain[] = [];
  #harness: StoredToolchain[] = [];
  #omitted: string[] = [];
  #copied: CopiedFile[] = [];
  #env: Record<string, string> = {};
  #setup: Setup | undefined;
  #hasSubmodules = false;
  #entered: Entered | undefined;
  /** All that `enter` depends on, besides the commit. */
  #makings = "";

  /** Its toolchains are kept from being removed until `signal` aborts. */
  constructor(
    private readonly shared: Environments,
    private readonly options: EnvironmentOptions,
    private readonly signal: AbortSignal,
  ) {
    this.#choice = { image: shared.likelyImage(options.project.uri) };
  }

  get runner(): Runner {
    return this.shared.runner;
  }

  /** A guess until `chooseImage` has answered. */
  get image(): string {
    return this.#choice.image;
  }

  /** Dependencies and builds need somewhere to go, whatever the type of turn. */
  get needsWritableCheckout(): boolean {
    const { plan, setup } = this.#blueprint;
    return setup !== undefined || plan.tools.length > 0 || this.#copied.length > 0;
  }

  /** Whether the harness is Radial's own release of it, and not one that the image has. */
  get installsHarness(): boolean {
    return this.#harness.length > 0;
  }

  /** Whether one like it, for that use, could be entered without running the project's setup. */
  restores(use: "turn" | "check"): boolean {
    const { setup } = this.#blueprint;
    return !setup || this.#setup!.cached && (use === "turn" || setup.portable);
  }

  async chooseImage(checkout: Checkout): Promise<string> {
    const { shared, options: { project: { uri }, notice } } = this;
    const image = imageFor(shared.settings, uri);
    const consent = this.#entry?.devcontainer && image === imageFor(shared.settings);
    const found = consent ? await shared.devcontainerFor(checkout, notice, this.signal) : {};
    if (found.image) shared.lastImages.set(uri, found.image);
    else shared.lastImages.delete(uri);
    if (found.note) notice(found.note);
    this.#choice = { image, ...found };
    return this.image;
  }

  /** Its image did not start. If that was built here and has been pruned, it is built again. */
  doubtImage(): void {
    this.shared.forgetBuild(this.image);
  }

  /** As much of `prepare` as needs no sandbox. What another image lacks is known only in one. */
  async installAhead(checkout: Checkout): Promise<void> {
    const { shared, signal } = this;
    const files = await shared.filesAt(checkout.trusted, checkout, signal);
    if (await this.chooseImage(checkout) !== DEFAULT_IMAGE) return;
    await this.#obtain(this.#draw(files, TURN_IMAGE).toolchains, () => {});
  }

  /** `checkout` must not be attached yet. */
  async prepare(checkout: Checkout, sandbox: Sandbox): Promise<void> {
    await this.#plan(checkout, sandbox, checkout.dir);
    this.#omitted.forEach((text) => this.options.notice(text));
  }

  /** Whether entering would give just what `other` has put in the sandbox. */
  async continues(other: Environment, checkout: Checkout, sandbox: Sandbox): Promise<boolean> {
    if (await this.chooseImage(checkout) !== other.image) return false;
    await this.#plan(checkout, sandbox, undefined);
    return this.#makings === other.#makings && this.restores("turn");
  }

  /** Has `enter` answer with the work of one that it continues. */
  takeOver(other: Environment): void {
    this.#entered = other.#entered;
    [...this.#omitted, ...this.#setup ? [FROM_CACHE] : []].forEach((it) => this.options.notice(it));
  }

  /** A cached setup is copied to `dir`, if there is one. */
  async #plan(checkout: Checkout, sandbox: Sandbox, dir: string | undefined): Promise<void> {
    this.#omitted = [];
    const { shared, signal, options: { project, use, harness, notice } } = this;
    const [files, image, copied] = await Promise.all([
      shared.filesAt(checkout.trusted, checkout, signal),
      shared.contentsOf(this.image, sandbox, signal),
      readCopiedFiles(this.#entry),
    ]);
    const { plan, toolchains, setup } = this.#blueprint = this.#draw(files, image);
    [this.#toolchains, this.#harness] = await Promise.all([
      this.#obtain(toolchains, notice),
      shared.obtainHarness(harness, image, notice, signal),
    ]);
    this.#omitted = [...plan.omitted, ...this.#omitted.sort()].map((why) =>
      `Not provided: ${why}.`
    );
    this.#copied = copied;
    this.#hasSubmodules = files.entries.has(".gitmodules");
    this.#env = {
      ...toolVariables(this.#toolchains, image.path),
      ...serviceVariables(plan.services.map(({ name }) => name)),
      ...Object.fromEntries(plan.env.map(({ name, value }) => [name, value])),
    };
    const paths = [...this.#toolchains, ...this.#harness].map(({ path }) => path);
    const attached = sandbox.attachTools(paths, signal);

    const findSetup = async (): Promise<void> => {
      this.#setup = undefined;
      if (!setup) return;
      const cached = shared.setups.maxBytes > 0 && (use !== "check" || setup.portable);
      const commit = use === "review" ? checkout.trusted : checkout.commit;
      const { entries } = await shared.filesAt(commit, checkout, signal);
      const surroundings = [project.uri, sandbox.imageId, this.#env, copied, setup.script];
      const key = cached ? setupKey(setup.shown, entries, surroundings) : undefined;
      this.#setup = new Setup(setup, shared.setups, key, signal);
      await this.#setup.lookUp(dir, notice);
    };
    await Promise.all([attached, findSetup()]);
    const placed = copied.map((file) => [file, files.entries.has(file.path)]);
    const said = [this.#choice.note, plan.skipped, this.#omitted, setup?.named];
    const key = this.#setup?.key?.name;
    this.#makings = JSON.stringify([paths, this.#env, plan.services, placed, said, key]);
  }

  /** A setup that fails is reported and not thrown, since repairing it may be the very task. */
  async enter(
    { sandbox, checkout, workdir: cwd }: { sandbox: Sandbox; checkout: Checkout; workdir: string },
    onRun?: SetupSite["onRun"],
  ): Promise<Entered> {
    if (this.#entered) return this.#entered;
    const { timeoutMs, notice, use } = this.options;
    const { plan, setup: command } = this.#blueprint;
    const site = { sandbox, cwd, env: this.#env, timeoutMs, notice, onRun };
    await placeCopiedFiles(this.#copied, sandbox, cwd, this.signal);
    const restored = await this.#setup?.restore(site);
    await this.#services("start", site);
    const ran = restored ? undefined : await this.#runSetup(site, checkout);
    const { exported, note } = restored ?? ran ?? {};

    const harness = this.#harness.map(commandsOf);
    const path = [...harness, exported?.PATH ?? [], this.#env.PATH].flat().join(":");
    const PATH = [...new Set(path.split(":"))].join(":");
    const skipped = plan.skipped.length > 0 &&
      `Dependencies were not installed in ${plan.skipped.join(", ")}.`;
    return this.#entered = {
      env: { ...this.#env, ...exported, PATH },
      files: [loginProfile(PATH)],
      toolchains: this.#toolchains,
      services: plan.services.map(({ name }) => name),
      notes: [this.#choice.note, note, skipped, ...this.#omitted]
        .filter((text) => typeof text === "string"),
      omitted: this.#omitted,
      setup: command && {
        shown: command.shown,
        named: command.named,
        borrowed: restored !== undefined || use === "review" && !checkout.atBase,
        result: ran?.result,
      },
    };
  }

  get #entry(): AllowedRepository | undefined {
    const { space, project } = this.options;
    return findAllowed(this.shared.settings.repos, space, project.gitUrl);
  }

  async #obtain(wanted: Toolchain[], progress: (text: string) => void): Promise<StoredToolchain[]> {
    const obtained = wanted.map((toolchain) =>
      this.shared.tools.obtain(toolchain, progress, this.signal).catch((error) => {
        if (this.signal.aborted || !toolchain.tools[0].optional) throw error;
        this.#omitted.push(messageOf(error));
        return [];
      })
    );
    return (await Promise.all(obtained)).flat();
  }

  #draw(files: RepositoryFiles, image: ImageContents): Blueprint {
    const { settings, runner: { platform } } = this.shared;
    const { setup, tools, env, services } = this.options.project;
    const { devcontainer } = this.#choice;
    const own = this.image !== imageFor(settings) || !image.programs.has("micromamba");
    const kind = devcontainer ? "devcontainer" : own ? "operator" : "radial";
    const inputs = JSON.stringify([setup, tools, env, services, kind, platform]);
    const last = blueprints.get(files);
    if (last?.inputs === inputs && last.image === image) return last.blueprint;
    const project = { setup, tools, env, services };
    const blueprint = drawBlueprint({
      files,
      settings: project,
      kind,
      image,
      devcontainer,
      platform,
    });
    blueprints.set(files, { inputs, image, blueprint });
    return blueprint;
  }

  async #runSetup(
    site: SetupSite,
    { commit, trusted, atBase }: Checkout,
  ): Promise<SetupReport & { result: CheckResult } | undefined> {
    const setup = this.#setup;
    if (!setup) return undefined;
    const detour = this.options.use === "review" && commit !== trusted;
    if (detour) await this.#must(`${CHECK_OUT} ${trusted}`, "check out the base commit", site);
    site.notice("Running the setup.");
    const ran = await setup.run(site);
    // A submodule stays at the commit under review.
    const untouched = detour ? !this.#hasSubmodules : atBase;
    if (ran.result.exitCode === 0 && setup.key && untouched) {
      // What the setup put in a database is part of its result.
      await this.#services("stop", site);
      await setup.store(site);
      await this.#services("start", site);
    }
    if (detour) await this.#must(`${CHECK_OUT} ${commit}`, "check out the commit to review", site);
    return ran;
  }

  async #services(action: "start" | "stop", site: SetupSite): Promise<void> {
    // The project's own variables could point a service's client elsewhere.
    const env = { PATH: this.#env.PATH };
    await Promise.all(
      this.#blueprint.plan.services.map(({ name }) =>
        this.#must(serviceScript(name, action), `${action} ${name}`, { ...site, env })
      ),
    );
  }

  async #must(script: string, what: string, { sandbox, cwd, env }: SetupSite): Promise<void> {
    const { ok, complaint } = await runScript(sandbox, script, { cwd, env }, this.signal);
    if (!ok) throw new RadialError(`could not ${what} in the sandbox: ${complaint}`);
  }
}
