import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { notice } from "../core/command/output.ts";
import { messageOf, RadialError } from "../core/errors.ts";
import type { Home } from "../core/home.ts";
import type { BrowserSignIn } from "../core/pds/login.ts";
import { authorize } from "../core/pds/oauth.ts";
import { onDesktop, openBrowser } from "./browser.ts";

const WAIT_MINUTES = 10;

type Grant = Awaited<ReturnType<BrowserSignIn>>;

/** Sends the person to their PDS, and listens on loopback for their browser to come back. */
export async function signInThroughBrowser(
  home: Home,
  account: Parameters<BrowserSignIn>[0],
): Promise<Grant> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const redirect = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const { promise, resolve, reject } = Promise.withResolvers<Grant>();
  const late = `nobody signed in within ${WAIT_MINUTES} minutes; run this again`;
  const timer = setTimeout(() => reject(new RadialError(late)), WAIT_MINUTES * 60_000);
  try {
    const { url, finish } = await authorize(home, account, redirect);
    server.on("request", (request, response) => {
      const say = (status: number, text: string, then?: () => void): unknown =>
        response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(text, then);
      finish(URL.parse(request.url!, redirect)?.searchParams ?? new URLSearchParams()).then(
        (grant) =>
          grant
            ? say(200, "Radial has your answer. You can close this tab.", () => resolve(grant))
            : say(404, "This is not the sign-in that Radial is waiting for."),
        (error) => say(400, `Not signed in: ${messageOf(error)}.`, () => reject(error)),
      );
    });
    notice(`Sign in with a browser on this machine, or use --app-password:\n${url}`);
    if (onDesktop()) void openBrowser(url.href);
    return await promise;
  } finally {
    clearTimeout(timer);
    server.close().closeIdleConnections();
  }
}
