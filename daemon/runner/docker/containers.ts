import { Buffer } from "node:buffer";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type Dockerode from "dockerode";
import { codeOf, messageOf, RadialError, UnavailableError } from "../../../core/errors.ts";
import { readFrames } from "../../../core/sidecar/frames.ts";
import { SUPERVISE } from "../../../core/sidecar/supervision.ts";
import { abortable } from "../../../core/abortable.ts";
import { INSIDE } from "../layout.ts";
import { explainStartFailure } from "../sidecar-binary.ts";
import { type Channel, Supervisor } from "../supervisor.ts";
import type { Engine } from "./engine.ts";

const ENGINE_TIMEOUT_MS = 120_000;
const REMOVAL_POLL_MS = 50;
const MAX_ENGINE_FRAME_BYTES = 16 * 1024 * 1024;
const MAX_STDERR_LENGTH = 4096;
const ENGINE_STDOUT = 1;
const LABEL = { dataDir: "radial.data-dir", run: "radial.run", purpose: "radial.purpose" };

export interface ContainerSpec {
  name: string;
  purpose: string;
  image: string;
  user: string;
  env: string[];
  host: Dockerode.HostConfig;
  /** Has the engine leave its network alone, and so `/etc/hosts` empty. It still has a loopback. */
  unwired?: boolean;
}

/** Whose containers these are, and what they all run. */
export interface Ownership {
  dataDir: string;
  /** Differs for each runner that is opened. */
  run: string;
  sidecar: string;
}

/** The containers of one data directory. Each is locked down, and runs a supervisor. */
export class Containers {
  constructor(readonly engine: Engine, readonly ownership: Ownership) {}

  /** The caller removes the container by its name, whether or not this succeeds. */
  async start(spec: ContainerSpec, signal: AbortSignal): Promise<Supervisor> {
    // The engine finishes a call that its client abandons, so aborting one would race the removal.
    const container = await this.ask((abortSignal) =>
      this.engine.docker.createContainer({ ...this.#options(spec), abortSignal })
    ).catch((error) => {
      throw /no such image|image not known/i.test(error.message) ? missingImage(spec.image) : error;
    });
    signal.throwIfAborted();
    const stream = await this.ask(() => this.#attach(container.id));
    const supervisor = new Supervisor(this.#channel(stream, spec));
    try {
      await this.ask((abortSignal) => container.start({ abortSignal }));
      await this.ask(() => abortable(supervisor.ready, signal));
      return supervisor;
    } catch (error) {
      supervisor.close(error as Error);
      signal.throwIfAborted();
      throw error;
    }
  }

  inspect(name: string): Promise<Dockerode.ContainerInspectInfo> {
    return this.ask((abortSignal) =>
      this.engine.docker.getContainer(name).inspect({ abortSignal })
    );
  }

  async remove(name: string): Promise<void> {
    const container = this.engine.docker.getContainer(name);
    const gone = (): Promise<boolean> =>
      container.remove({ force: true, v: true }).then(() => true, (error) => {
        if (error.statusCode === 404) return true;
        // A removal is under way already, perhaps one that a killed daemon asked for.
        if (error.statusCode === 409) return false;
        // Podman fails to kill a container that is ending by itself, as ours do once hung up on.
        if (/container state improper/.test(error.message)) return false;
        throw error;
      });
    // The engine's own wait ends with status 200 when that removal fails, or does not end at all.
    await this.ask(async (signal) => {
      while (!await gone()) await sleep(REMOVAL_POLL_MS, undefined, { signal });
    });
  }

  /** The ids of this data directory's containers that another runner made. */
  async orphans(): Promise<string[]> {
    const filters = { label: [`${LABEL.dataDir}=${this.ownership.dataDir}`] };
    const found = await this.ask(() => this.engine.docker.listContainers({ all: true, filters }));
    return found.filter(({ Labels }) => Labels[LABEL.run] !== this.ownership.run)
      .map(({ Id }) => Id);
  }

  /** Makes a call to the engine, with a time limit and a failure that fits on one line. */
  async ask<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(new Error("timed out")), ENGINE_TIMEOUT_MS);
    try {
      return await abortable(call(limit.signal), limit.signal);
    } catch (error) {
      if (error instanceof RadialError) throw error;
      const { statusCode, json } = error as { statusCode?: number; json?: { message?: string } };
      const cause = (json?.message ?? codeOf(error) ?? messageOf(error)).trim().split("\n")[0];
      if (statusCode && statusCode < 500) {
        throw new RadialError(`the engine refused: ${cause}; run \`radiald doctor\``);
      }
      throw new UnavailableError(
        `the engine at ${this.engine.host} failed: ${cause}; check that it is running`,
      );
    } finally {
      clearTimeout(timer);
    }
  }

  /** The client's own `attach` sends its options as a body too, which can reach stdin. */
  #attach(id: string): Promise<Duplex> {
    const call = {
      path: `/containers/${id}/attach?`,
      method: "POST",
      options: { stream: true, stdin: true, stdout: true, stderr: true },
      file: Buffer.alloc(0),
      hijack: true,
      statusCodes: {},
    };
    return new Promise((resolve, reject) => {
      this.engine.docker.modem.dial(
        call,
        (error, stream) => error ? reject(error) : resolve(stream as Duplex),
      );
    });
  }

  #options({ name, purpose, image, user, env, host, unwired }: ContainerSpec) {
    const { dataDir, run, sidecar } = this.ownership;
    return {
      name,
      Image: image,
      Hostname: name,
      User: user,
      Env: env,
      Entrypoint: [INSIDE.sidecar],
      Cmd: [SUPERVISE],
      WorkingDir: "/",
      NetworkDisabled: unwired,
      Labels: { [LABEL.dataDir]: dataDir, [LABEL.run]: run, [LABEL.purpose]: purpose },
      Healthcheck: { Test: ["NONE"] },
      StopSignal: "SIGKILL",
      // Stdin closes when the daemon goes, however it goes, and the supervisor then exits.
      OpenStdin: true,
      StdinOnce: true,
      HostConfig: {
        CapDrop: ["ALL"],
        SecurityOpt: ["no-new-privileges"],
        ReadonlyRootfs: true,
        // Output is not yet redacted at this point, so the engine must keep none of it.
        LogConfig: { Type: "none", Config: {} },
        Ulimits: [{ Name: "core", Soft: 0, Hard: 0 }],
        // Under remapped ids the daemon could neither share a checkout nor remove one.
        UsernsMode: this.engine.remapsUsers ? "host" : undefined,
        ...host,
        Mounts: [bind(sidecar, INSIDE.sidecar, { writable: false }), ...host.Mounts ?? []],
      },
    } satisfies Dockerode.ContainerCreateOptions;
  }

  #channel(stream: Duplex, { name, image }: ContainerSpec): Channel {
    let stderr = "";
    async function* output(): AsyncGenerator<Uint8Array> {
      for await (const { kind, payload } of readFrames(stream, MAX_ENGINE_FRAME_BYTES)) {
        if (kind === ENGINE_STDOUT) yield payload;
        else stderr = (stderr + payload).slice(-MAX_STDERR_LENGTH);
      }
    }
    stream.on("error", () => {});
    return {
      output: output(),
      send: (bytes) => void stream.write(bytes),
      close: () => void stream.destroy(),
      explain: async (greeted) => {
        const { State } = await this.inspect(name);
        if (State.OOMKilled) {
          return new RadialError("the sandbox ran out of memory; raise run.sandbox.memoryMb");
        }
        if (!greeted) return explainStartFailure(image, stderr);
        return new UnavailableError("the sandbox's container was killed, or the engine stopped");
      },
    };
  }
}

export function bind(
  source: string,
  target: string,
  { writable }: { writable: boolean },
): Dockerode.MountSettings {
  return { Type: "bind", Source: source, Target: target, ReadOnly: !writable };
}

export function missingImage(image: string): RadialError {
  return new RadialError(
    `the engine has no image ${image}; run \`radiald image build\`, or pull it if it is your own`,
  );
}
