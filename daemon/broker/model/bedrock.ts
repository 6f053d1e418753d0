import { unescape } from "node:querystring";
import { AwsV4Signer } from "aws4fetch";
import { messageOf, RadialError } from "../../../core/errors.ts";
import type { AuthHeaders, Cloud, CloudOptions } from "./credential.ts";

/** The id may be a profile's ARN, with its slash escaped. */
const INFERENCE_PATH =
  /^\/model\/(\w[\w.:%-]*)\/(invoke|invoke-with-response-stream|count-tokens)$/;
/**
 * Claude, or an account's own name for a model. The same path also runs stored prompts, SageMaker's
 * endpoints and models that are billed by the picture, none of which the meter can follow.
 */
const METERED = new RegExp(
  "^(arn:[^/]+:(inference-profile|foundation-model)/)?([\\w-]+\\.)?anthropic\\.|^claude|" +
    "^arn:[^/]+:(application-inference-profile|provisioned-model)/",
);
const SIGN_IN_TIMEOUT_MS = 30_000;

interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/** Amazon Bedrock, with an API key or with whatever AWS's own tools would find. */
export async function openBedrock({ read, url: given }: CloudOptions): Promise<Cloud> {
  const region = read("AWS_REGION") ?? read("AWS_DEFAULT_REGION");
  if (!region || !/^[a-z\d-]+$/.test(region)) {
    throw new RadialError("Bedrock needs a region; set AWS_REGION to one such as us-east-1");
  }
  const url = (given ?? `https://bedrock-runtime.${region}.amazonaws.com`).replace(/\/+$/, "");
  const place = {
    url,
    storageFields: () => ["s3Location"],
    settings: { AWS_REGION: region },
    locate(target: string): string | undefined {
      const [, id = ""] = INFERENCE_PATH.exec(target) ?? [];
      return METERED.test(unescape(id)) ? url + target : undefined;
    },
  };
  const key = read("AWS_BEARER_TOKEN_BEDROCK");
  if (key) {
    const headers = { authorization: `Bearer ${key}` };
    return { ...place, name: "a Bedrock API key", secrets: () => [key], headers: () => headers };
  }

  let provide = await findKeys(read);
  let keys: Keys;
  const refresh = async (): Promise<Keys> =>
    keys = await provide().catch((cause) => {
      throw new RadialError(
        `Bedrock has no AWS credentials (${messageOf(cause)}); run \`aws sso login\`, or set ` +
          "AWS_PROFILE, AWS_BEARER_TOKEN_BEDROCK or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        { cause },
      );
    });
  await refresh();
  return {
    ...place,
    name: `AWS credentials for Bedrock in ${region}`,
    secrets: () => [keys.secretAccessKey, keys.sessionToken ?? []].flat(),
    async headers(_, { url, body }): Promise<AuthHeaders> {
      const call = { url, body: body as BodyInit, method: "POST", service: "bedrock", region };
      const { headers } = await new AwsV4Signer({ ...call, ...await refresh() }).sign();
      return Object.fromEntries(headers);
    },
    // Keys in a file have no date, and so are never read again by themselves.
    renew: async () => provide = await findKeys(read),
  };
}

async function findKeys(read: CloudOptions["read"]): Promise<() => Promise<Keys>> {
  const [accessKeyId, secretAccessKey, sessionToken, profile] = [
    ...["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE"],
  ].map(read);
  if (accessKeyId && secretAccessKey && !profile) {
    return () => Promise.resolve({ accessKeyId, secretAccessKey, sessionToken });
  }
  const { defaultProvider } = await import("@aws-sdk/credential-provider-node");
  const { FetchHttpHandler } = await import("@smithy/fetch-http-handler");
  return defaultProvider({
    // For SSO and STS. The daemon's own `fetch` knows its proxy and its authorities.
    clientConfig: { requestHandler: new FetchHttpHandler({ requestTimeout: SIGN_IN_TIMEOUT_MS }) },
    profile,
    filepath: read("AWS_SHARED_CREDENTIALS_FILE"),
    configFilepath: read("AWS_CONFIG_FILE"),
    ignoreCache: true,
  });
}
