import { GoogleAuth } from "google-auth-library";
import { messageOf, RadialError, UnavailableError } from "../../../core/errors.ts";
import { count, fields } from "../../../core/text/json.ts";
import type { AuthHeaders, Cloud, CloudOptions } from "./credential.ts";

// Whatever a turn puts before these is dropped: the project and the region are the daemon's.
const CLAUDE_PATH = /\/publishers\/anthropic\/models\/\w[\w.@-]*:(raw|streamRaw)Predict$/;
/** Google's other methods reach models that report no tokens, and can write to Cloud Storage. */
const GEMINI_PATH =
  /\/publishers\/google\/models\/\w[\w.@-]*:(generateContent|streamGenerateContent|countTokens)(\?alt=sse)?$/;
const SCOPE = "https://www.googleapis.com/auth/cloud-platform";

/** Vertex AI, with Google's Application Default Credentials. */
export async function openVertex({ read, url: given }: CloudOptions): Promise<Cloud> {
  const projectId = read("ANTHROPIC_VERTEX_PROJECT_ID") ?? read("GOOGLE_CLOUD_PROJECT");
  const region = read("CLOUD_ML_REGION") ?? read("GOOGLE_CLOUD_LOCATION");
  if (!projectId || !region || !/^[a-z\d.:-]+$/.test(projectId) || !/^[a-z\d-]+$/.test(region)) {
    throw new RadialError(
      "Vertex AI needs a project and a region; set GOOGLE_CLOUD_PROJECT to the project's id " +
        "and GOOGLE_CLOUD_LOCATION to a region such as global",
    );
  }
  const url = (given ?? `https://${hostIn(region)}/v1`).replace(/\/+$/, "");
  const find = (): GoogleAuth =>
    new GoogleAuth({
      projectId,
      scopes: SCOPE,
      // The daemon's own `fetch` knows its proxy and its authorities.
      clientOptions: { transporterOptions: { fetchImplementation: fetch } },
    });
  let auth = find();
  let last: AuthHeaders = {};
  async function headers(): Promise<AuthHeaders> {
    try {
      return last = Object.fromEntries(await auth.getRequestHeaders());
    } catch (cause) {
      // After a new login, the next turn reads the file again.
      auth = find();
      const { config, status } = fields(cause);
      const passing = config !== undefined && (count(status) === 0 || count(status) >= 500);
      throw new (passing ? UnavailableError : RadialError)(
        `Vertex AI has no Google token (${messageOf(cause)}); run \`gcloud auth ` +
          "application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS",
        { cause },
      );
    }
  }
  await headers();
  return {
    url,
    name: `Google credentials for Vertex AI in ${projectId}, ${region}`,
    settings: { ANTHROPIC_VERTEX_PROJECT_ID: projectId, CLOUD_ML_REGION: region },
    storageFields: (url) => GEMINI_PATH.test(url) ? ["fileUri", "file_uri", "retrieval"] : [],
    locate(target): string | undefined {
      const [call] = CLAUDE_PATH.exec(target) ?? GEMINI_PATH.exec(target) ?? [];
      return call && `${url}/projects/${projectId}/locations/${region}${call}`;
    },
    secrets: () => [last.authorization.replace("Bearer ", "")],
    headers,
    renew: () => Promise.resolve(auth = find()),
  };
}

function hostIn(region: string): string {
  if (region === "global") return "aiplatform.googleapis.com";
  // `us` and `eu` span several regions.
  return region.includes("-")
    ? `${region}-aiplatform.googleapis.com`
    : `aiplatform.${region}.rep.googleapis.com`;
}
