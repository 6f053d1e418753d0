import { reshape } from "../../fold/reshape.ts";
import { entryNamed } from "../../names.ts";
import { formatRef } from "../../records/uri.ts";
import { latestMessages } from "../../replica/targets.ts";
import { DEFAULT_LIMIT, read, upTo } from "../operation.ts";
import { ifGiven, readImage, readTarget } from "../resolve.ts";

export const inbox = read({
  summary:
    "What waits on the user: questions, work to review, failures, assigned requests and mentions.",
  input: ({ limit }) => ({ limit }),
  run: ({ index, me }, { limit }) => upTo(limit, (limit) => index.inbox(me().did, limit)),
});

export const listMessages = read({
  summary: "The latest messages of a goal's or project's thread, the oldest of them first.",
  input: ({ z, place, optional, limit }) => ({
    ...place,
    unanswered: z.boolean().optional().describe("Only questions that park a request"),
    before: optional.describe("A message's id, to read those before it"),
    limit,
  }),
  refs: ["goal", "project"],
  run({ index }, { unanswered, before, limit = DEFAULT_LIMIT, ...place }) {
    const reach = unanswered || before !== undefined ? Infinity : limit + 1;
    const { messages } = latestMessages(readTarget(index, place), reach);
    const inThread = (uri: string) => messages.find((message) => message.uri === uri);
    const end = ifGiven(
      before,
      (it) => messages.indexOf(entryNamed(index, "message", it, inThread)),
    );
    const wanted = messages.slice(0, end)
      .filter(({ flags }) => !unanswered || flags.includes("unanswered"));
    const items = wanted.slice(-limit).map((message) =>
      reshape(message, [], {
        ref: formatRef(message),
        inReplyTo: message.parent && formatRef(message.parent),
      })
    );
    return { items, more: wanted.length > limit };
  },
});

export const showMessage = read({
  summary: "A whole message.",
  input: ({ text }) => ({ message: text }),
  refs: ["message"],
  run: ({ index }, { message }) =>
    entryNamed(index, "message", message, (uri) => index.message(uri)),
});

export const showBlessing = read({
  summary: "A guest's comment that a member has vouched for.",
  input: ({ text }) => ({ blessing: text }),
  refs: ["blessing"],
  notIn: { mcp: "show_goal has every blessing whole" },
  run: ({ index }, { blessing }) =>
    entryNamed(
      index,
      "blessComment",
      blessing,
      (uri) => index.targetOf(uri)?.blessings.find((it) => it.uri === uri),
    ),
});

const NO_PICTURES = { mcp: "its tools carry text alone" };

export const listImages = read({
  summary: "The space's pictures.",
  input: ({ limit }) => ({ limit }),
  notIn: NO_PICTURES,
  run: ({ index }, { limit }) => upTo(limit, () => index.images()),
});

export const showImage = read({
  summary: "A picture's details.",
  input: ({ text }) => ({ image: text }),
  refs: ["image"],
  notIn: NO_PICTURES,
  run: ({ index }, { image }) => readImage(index, image),
});
