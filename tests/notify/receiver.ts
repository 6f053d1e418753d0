import { text } from "node:stream/consumers";
import { listen } from "../../rig/listen.ts";

/** Takes posts on loopback, and answers each with `status`. */
export async function startReceiver() {
  const state = { status: 200, posts: [] };
  const server = await listen(async (request, response) => {
    const { url, headers } = request;
    state.posts.push({ url, headers, body: await text(request) });
    response.writeHead(state.status).end();
  });
  return Object.assign(state, server, {
    /** The JSON posted since this was last called. */
    take: () => state.posts.splice(0).map(({ body }) => JSON.parse(body)),
  });
}
