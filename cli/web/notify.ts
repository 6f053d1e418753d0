// What the app asks about this machine's notifications.
import { NOTIFIER_KINDS } from "../../core/notify/registry.ts";
import { type Context, page } from "../../core/operations/operation.ts";
import { addDestination, listDestinations, removeDestination, testDestination } from "../notify.ts";

/** The app's token lets its holder act in a space, and must not let them run programs. */
const KINDS = NOTIFIER_KINDS.filter((kind) => kind !== "command");

export const NOTIFY_CALLS = {
  destinations: page(() => ({}), async () => ({ kinds: KINDS, items: await listDestinations() })),
  addDestination: page(
    ({ z, optional }) => ({
      kind: z.enum(KINDS),
      name: optional,
      url: optional,
      includePrivate: z.boolean().optional(),
    }),
    ({ index }: Context, { kind, name, url, includePrivate }) =>
      addDestination({
        kind,
        name,
        words: url === undefined ? [] : [url],
        includePrivate: includePrivate ? [index.space().uri] : [],
      }),
  ),
  testDestination: page(({ text }) => ({ name: text }), (_, { name }) => testDestination(name)),
  removeDestination: page(({ text }) => ({ name: text }), (_, { name }) => removeDestination(name)),
};
