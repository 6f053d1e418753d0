// What Bedrock and Vertex AI put around a model: who is let in, and Bedrock's binary stream.
// Signatures are checked and frames are made with AWS's own libraries, which the daemon does not use.
import { Buffer } from "node:buffer";
import { createHash, createHmac, randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import process from "node:process";
import { tempDir } from "./temp.ts";

const REGION = "eu-west-1";
const PROJECT = "made-up-project";
const SIGNATURE = /^AWS4-HMAC-SHA256 Credential=(\w+)\/.*SignedHeaders=([^,]+), Signature=(\w+)$/;

class Sha256 {
  readonly #hash;
  constructor(secret?: unknown) {
    this.#hash = secret ? createHmac("sha256", secret as string) : createHash("sha256");
  }
  update = (data: unknown): void => void this.#hash.update(data as string);
  digest = (): Promise<Uint8Array> => Promise.resolve(this.#hash.digest());
}

export class Clouds {
  /** The access tokens that Google's token service has issued, and still honours. */
  readonly tokens: Set<string> = new Set();
  /** AWS takes this session's token alone, and calls any other expired. */
  session = "made-up-session";

  /** `secret` is AWS's secret key, a Bedrock API key, and the identity that Google exchanges. */
  constructor(private readonly url: string, private readonly secret: string) {}

  static serves(path: string): boolean {
    return /^\/(model|v1\/projects)\/|^\/token$/.test(path);
  }

  /** A daemon's variables for Bedrock, with a profile in a file. No metadata service is asked. */
  bedrock(): Record<string, string> {
    const credentials = `[work]\naws_access_key_id = MADEUP\n` +
      `aws_secret_access_key = ${this.secret}\naws_session_token = ${this.session}\n`;
    const directory = tempDir({ credentials, config: "" });
    return {
      CLAUDE_CODE_USE_BEDROCK: "1",
      ANTHROPIC_BEDROCK_BASE_URL: this.url,
      AWS_REGION: REGION,
      AWS_PROFILE: "work",
      AWS_SHARED_CREDENTIALS_FILE: join(directory, "credentials"),
      AWS_CONFIG_FILE: join(directory, "config"),
    };
  }

  /** The same for Vertex AI, with a federated identity, whose file can name the token service. */
  vertex(): Record<string, string> {
    const account = JSON.stringify({
      type: "external_account",
      audience:
        "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/p",
      subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
      token_url: `${this.url}/token`,
      credential_source: { file: join(tempDir({ identity: this.secret }), "identity") },
    });
    const identity = {
      GOOGLE_APPLICATION_CREDENTIALS: join(tempDir({ "account.json": account }), "account.json"),
      METADATA_SERVER_DETECTION: "none",
    };
    // Google's library reads the process's own, which matters to a test that has no daemon.
    Object.assign(process.env, identity);
    return {
      ...identity,
      CLAUDE_CODE_USE_VERTEX: "1",
      GOOGLE_GENAI_USE_VERTEXAI: "true",
      ANTHROPIC_VERTEX_BASE_URL: `${this.url}/v1`,
      GOOGLE_CLOUD_PROJECT: PROJECT,
      GOOGLE_CLOUD_LOCATION: "global",
    };
  }

  /** Whether the call may go on to the model. If not, it has been answered. */
  async admit(request: IncomingMessage, body: string, response: ServerResponse): Promise<boolean> {
    const answer = request.url!.startsWith("/model/")
      ? await this.#asAws(request, body)
      : this.#asGoogle(request, body);
    if (!answer) return true;
    response.writeHead(answer[0], { "content-type": "application/json" })
      .end(JSON.stringify(answer[1]));
    return false;
  }

  #asGoogle({ url, headers }: IncomingMessage, body: string): [number, object] | undefined {
    if (url === "/token") {
      if (new URLSearchParams(body).get("subject_token") !== this.secret) {
        return [400, { error: "invalid_grant", error_description: "The identity is not known." }];
      }
      const token = `ya29.${randomBytes(12).toString("hex")}`;
      this.tokens.add(token);
      return [200, { access_token: token, token_type: "Bearer", expires_in: 3600 }];
    }
    const refuse = (code: number, message: string): [number, object] => [
      code,
      [{ error: { code, message } }],
    ];
    if (!this.tokens.has(String(headers.authorization).replace("Bearer ", ""))) {
      return refuse(401, "Request had invalid authentication credentials.");
    }
    if (!url!.startsWith(`/v1/projects/${PROJECT}/locations/global/publishers/`)) {
      return refuse(403, "Permission denied on resource project.");
    }
  }

  async #asAws(
    { url, headers }: IncomingMessage,
    body: string,
  ): Promise<[number, object] | undefined> {
    if (headers.authorization === `Bearer ${this.secret}`) return undefined;
    const [, accessKeyId, names, signature] = SIGNATURE.exec(headers.authorization ?? "") ?? [];
    if (!signature) return [403, { Message: "Authentication failed" }];
    if (headers["x-amz-security-token"] !== this.session) {
      return [403, { message: "The security token included in the request is expired" }];
    }
    const { SignatureV4 } = await import("@smithy/signature-v4");
    const credentials = { accessKeyId, secretAccessKey: this.secret, sessionToken: this.session };
    const service = { service: "bedrock", region: REGION, applyChecksum: false };
    const date = String(headers["x-amz-date"]).replace(/(..)(..)T(..)(..)/, "-$1-$2T$3:$4:");
    const signed = await new SignatureV4({ ...service, credentials, sha256: Sha256 }).sign({
      ...{ method: "POST", protocol: "http:", hostname: "", path: url!, body },
      headers: Object.fromEntries(names.split(";").map((name) => [name, String(headers[name])])),
    }, { signingDate: new Date(date) });
    if (signed.headers.authorization.endsWith(signature)) return undefined;
    return [403, { message: "The request signature we calculated does not match" }];
  }
}

/** Server-sent events, as the frames in which Bedrock sends them. */
export async function framesOf(events: string[]): Promise<Uint8Array[]> {
  const { EventStreamCodec } = await import("@smithy/eventstream-codec");
  const codec = new EventStreamCodec(
    (bytes: Uint8Array) => Buffer.from(bytes).toString(),
    (text) => Buffer.from(text),
  );
  const string = (value: string) => ({ type: "string" as const, value });
  const headers = {
    ":event-type": string("chunk"),
    ":content-type": string("application/json"),
    ":message-type": string("event"),
  };
  return events.map((event) => {
    const bytes = Buffer.from(/^data: (.*)$/m.exec(event)![1]).toString("base64");
    return codec.encode({ headers, body: Buffer.from(JSON.stringify({ bytes })) });
  });
}
