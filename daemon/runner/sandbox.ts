import { Buffer } from "node:buffer";
import type { RequestListener } from "node:http";
import { posix } from "node:path";
import { RadialError } from "../../core/errors.ts";
import { ENDPOINT_URL } from "../../core/sidecar/calls.ts";
import type { SandboxProxy } from "../egress/sandbox-proxy.ts";
import { withCommandVariables } from "../egress/variables.ts";
import type { Endpoint } from "./endpoint.ts";
import { CHECKOUT, INSIDE } from "./layout.ts";
import type {
  CheckoutMount,
  Command,
  Sandbox,
  SandboxEndpoint,
  SandboxFile,
  SandboxProcess,
  SandboxSpec,
} from "./runner.ts";
import type { Supervisor } from "./supervisor.ts";

/** What a runner contributes to a sandbox. */
export interface SandboxParts extends Pick<Sandbox, "attachTools" | "saveTools"> {
  id: string;
  imageId: string;
  supervisor: Supervisor;
  purpose: SandboxSpec["purpose"];
  endpoint: Endpoint;
  /** Makes the host directory appear as `CHECKOUT` in the directory `parent` inside. */
  deliver(dir: string, parent: string, mount: CheckoutMount, signal: AbortSignal): Promise<void>;
  preserve?: Sandbox["preserve"];
  outside?: Sandbox["outside"];
  /** Never rejects: what cannot be removed now is the runner's to try again. */
  remove(): Promise<void>;
}

/** A sandbox whose processes a supervisor starts, whichever runner made it. */
export class SupervisedSandbox implements Sandbox {
  readonly id: string;
  readonly imageId: string;
  readonly home: string = INSIDE.home;
  readonly endpoint: SandboxEndpoint = { url: ENDPOINT_URL, socket: INSIDE.socket };
  readonly proxy: SandboxProxy;
  readonly preserve: Sandbox["preserve"];
  readonly outside: Sandbox["outside"];
  /** Resolves once nothing more can run in it. */
  readonly ended: Promise<unknown>;
  readonly attachTools: Sandbox["attachTools"];
  readonly saveTools: Sandbox["saveTools"];
  readonly #parts: SandboxParts;
  #hasCheckout = false;
  #delivery: Promise<void> | undefined;
  #destroyed: Promise<void> | undefined;

  constructor(parts: SandboxParts) {
    this.id = parts.id;
    this.imageId = parts.imageId;
    this.ended = parts.supervisor.ended;
    this.proxy = parts.endpoint.proxy;
    this.preserve = parts.preserve;
    this.outside = parts.outside;
    this.attachTools = parts.attachTools;
    this.saveTools = parts.saveTools;
    this.#parts = parts;
  }

  async attachCheckout(
    dir: string,
    mount: CheckoutMount,
    signal: AbortSignal,
  ): Promise<string> {
    signal.throwIfAborted();
    if (!this.#parts.supervisor.alive) throw await this.ended;
    if (this.#hasCheckout) throw new Error(`sandbox ${this.id} already has a checkout`);
    this.#hasCheckout = true;
    const parent = mount.writable ? INSIDE.writable : INSIDE.readOnly;
    await (this.#delivery = this.#parts.deliver(dir, parent, mount, signal));
    return `${parent}/${CHECKOUT}`;
  }

  async writeFiles(files: SandboxFile[], signal: AbortSignal): Promise<void> {
    const roots = [INSIDE.home, INSIDE.writable, INSIDE.forge];
    for (const { path } of files) {
      if (roots.some((root) => posix.normalize(path).startsWith(`${root}/`))) continue;
      throw new RadialError(`${path} is not under ${roots.join(" or ")}; put it there`);
    }
    const encoded = files.map(({ content, ...file }) =>
      typeof content === "string"
        ? { ...file, content }
        : { ...file, content: Buffer.from(content).toString("base64"), base64: true }
    );
    await this.#parts.supervisor.order({ op: "write", files: encoded }, signal);
  }

  serve(listener: RequestListener): void {
    if (this.#parts.purpose !== "turn") {
      throw new Error("a check's sandbox cannot reach the daemon");
    }
    this.#parts.endpoint.listener = listener;
  }

  exec(command: Command): SandboxProcess {
    return this.#parts.supervisor.exec({
      ...command,
      env: withCommandVariables(this.proxy.variables, command.env),
    });
  }

  destroy(): Promise<void> {
    return this.#destroyed ??= this.#destroy();
  }

  async #destroy(): Promise<void> {
    this.#parts.supervisor.close(new RadialError("the sandbox was stopped"));
    await this.#parts.endpoint.close();
    await this.#delivery?.catch(() => {});
    await this.#parts.remove();
  }
}
