import {
  BatchV1Api,
  type ConfigurationOptions,
  CoreV1Api,
  KubeConfig,
  NetworkingV1Api,
  Observable,
  type RequestContext,
  type ResponseContext,
} from "@kubernetes/client-node";
import { codeOf, messageOf, RadialError, UnavailableError } from "../../../core/errors.ts";
import type { RunnerSettings } from "../settings.ts";

export const API_TIMEOUT_MS = 30_000;
/** What the client makes up when it finds no configuration. */
const INVENTED_SERVER = "http://localhost:8080";

/** One namespace of one cluster. */
export class Cluster {
  readonly config: KubeConfig = new KubeConfig();
  readonly server: string;
  readonly namespace: string;
  readonly core: CoreV1Api;
  readonly batch: BatchV1Api;
  readonly networking: NetworkingV1Api;

  constructor({ kubeconfig, context, namespace }: RunnerSettings["kubernetes"]) {
    try {
      if (kubeconfig) this.config.loadFromFile(kubeconfig);
      else this.config.loadFromDefault();
    } catch (error) {
      // A parser's further lines quote the file, credentials included.
      const cause = messageOf(error).split("\n")[0];
      throw new RadialError(`cannot read the kubeconfig (${cause}); fix run.kubernetes.kubeconfig`);
    }
    if (context) this.config.setCurrentContext(context);
    const server = this.config.getCurrentCluster()?.server;
    if (!server || (!kubeconfig && server === INVENTED_SERVER)) {
      throw new RadialError(
        `found no Kubernetes cluster${context ? ` in the context ${context}` : ""}; ` +
          "set run.kubernetes.kubeconfig and run.kubernetes.context, or run radiald in a pod",
      );
    }
    this.server = server;
    this.namespace = namespace;
    this.core = this.config.makeApiClient(CoreV1Api);
    this.batch = this.config.makeApiClient(BatchV1Api);
    this.networking = this.config.makeApiClient(NetworkingV1Api);
  }

  /** Makes a call to the API server, with a time limit and a failure that fits on one line. */
  async ask<T>(
    call: (options: ConfigurationOptions) => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    const timeout = AbortSignal.timeout(API_TIMEOUT_MS);
    const limit = {
      pre(request: RequestContext): Observable<RequestContext> {
        request.setSignal(signal ? AbortSignal.any([signal, timeout]) : timeout);
        return new Observable(Promise.resolve(request));
      },
      post: (response: ResponseContext) => new Observable(Promise.resolve(response)),
    };
    try {
      return await call({ middleware: [limit], middlewareMergeStrategy: "append" });
    } catch (error) {
      signal?.throwIfAborted();
      throw this.#explain(error);
    }
  }

  #explain(error: unknown): RadialError {
    const { code, body, cause } = error as { code?: unknown; body?: unknown; cause?: unknown };
    if (typeof body !== "string" || typeof code !== "number") {
      return new UnavailableError(
        `the cluster at ${this.server} does not answer (${codeOf(cause) ?? messageOf(error)}); ` +
          "check the kubeconfig and the network",
      );
    }
    const said = /"message":\s*("(?:[^"\\]|\\.)*")/.exec(body)?.[1];
    const reason = said ? JSON.parse(said).split("\n")[0] : `status ${code}`;
    if (code === 429 || code >= 500) {
      return new UnavailableError(`the cluster failed: ${reason}; try again later`);
    }
    return new RadialError(
      `the cluster refused: ${reason}; check its credentials, run.kubernetes and the manifests`,
    );
  }
}
