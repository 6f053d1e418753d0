import type { Notifier } from "./notifier.ts";

export const NOTIFIERS = {
  desktop: async () => (await import("./programs.ts")).desktop,
  slack: async () => (await import("./webhooks.ts")).slack,
  discord: async () => (await import("./webhooks.ts")).discord,
  ntfy: async () => (await import("./webhooks.ts")).ntfy,
  webhook: async () => (await import("./webhooks.ts")).webhook,
  command: async () => (await import("./programs.ts")).command,
} satisfies Record<string, () => Promise<Notifier>>;

export type NotifierKind = keyof typeof NOTIFIERS;

export const NOTIFIER_KINDS = Object.keys(NOTIFIERS) as NotifierKind[];

export function notifierOf(kind: NotifierKind): Promise<Notifier> {
  return NOTIFIERS[kind]();
}
