// Calls between a tab and the worker that has its replica. Either end may call the other.
import { messageOf, RadialError } from "../core/errors.ts";
import type { SyncOptions } from "../core/bus.ts";

export type Progress = Parameters<NonNullable<SyncOptions["onProgress"]>>[0];

/** What a worker is sent with each tab's port. */
export interface Opening {
  space: string;
  /** Whether it may use the stored replica. */
  stored: boolean;
}

export interface WorkerCalls {
  /** Resolves once the space can be shown. */
  open(): Promise<void>;
  /** Resolves once each member has been read, or has failed to be. */
  caughtUp(): Promise<void>;
  /** Input and output are JSON, as they are for `radial web`. */
  ask(viewer: string | undefined, name: string, input: string): Promise<string>;
  nextVersion(seen?: number): Promise<number>;
  attachFile(viewer: string | undefined, file: File): Promise<string>;
  readFile(name: string): Promise<Blob>;
  describe(): Promise<{ stored: boolean; digest: string }>;
}

export interface TabCalls {
  progress(progress: Progress): Promise<void>;
  warn(text: string): Promise<void>;
  /** Sends a request to the viewer's PDS. Their tokens never leave the tab. */
  send(url: string, init: RequestInit): Promise<[body: ArrayBuffer, init: ResponseInit]>;
}

export type Port = Pick<MessagePort, "postMessage"> & {
  onmessage: ((event: MessageEvent) => void) | null;
};

/** The other end went away before it answered. */
export class CutError extends Error {}

type Calls<Of> = { [Name in keyof Of]: (...args: never[]) => Promise<unknown> };
type Message = { id: number; name?: string; args: never[]; value?: unknown; failure?: Failure };
type Failure = { message: string; ours: boolean };

/** As Chromium and Firefox put it, and as Safari does. */
const NOT_LOADED = /dynamically imported module|Importing a module script/;

let lastId = 0;

function explain(error: unknown): string {
  return error instanceof TypeError && NOT_LOADED.test(error.message)
    ? "this site has been updated, or cannot be reached; reload the page, which keeps your drafts"
    : messageOf(error);
}

export class Wire<Theirs extends Calls<Theirs>> {
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();

  constructor(private readonly port: Port, ours: WorkerCalls | TabCalls) {
    port.onmessage = async ({ data }: MessageEvent<Message>) => {
      const { id, name, args, value, failure } = data;
      if (name === undefined) {
        const waiting = this.#waiting.get(id);
        this.#waiting.delete(id);
        if (!failure) return waiting?.resolve(value);
        return waiting?.reject(new (failure.ours ? RadialError : Error)(failure.message));
      }
      const answer = await (Reflect.get(ours, name)(...args) as Promise<unknown>).then(
        (value) => ({ value }),
        (error) => ({ failure: { message: explain(error), ours: error instanceof RadialError } }),
      );
      if (port.onmessage) port.postMessage({ id, ...answer });
    };
  }

  call<Name extends keyof Theirs>(
    name: Name,
    ...args: Parameters<Theirs[Name]>
  ): ReturnType<Theirs[Name]> {
    const [id, answer] = [++lastId, Promise.withResolvers()];
    this.#waiting.set(id, answer);
    this.port.postMessage({ id, name, args });
    return answer.promise as ReturnType<Theirs[Name]>;
  }

  /** Nothing more is answered, or heard. */
  cut(): void {
    this.port.onmessage = null;
    for (const { reject } of this.#waiting.values()) reject(new CutError());
  }
}
