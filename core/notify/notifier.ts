import type { Notification } from "./notification.ts";

/** One way to reach a person. `Settings` is stored as JSON. */
export interface Notifier<Settings = unknown> {
  /** Whether what it is given stays on this machine, so that it may have a private space's text. */
  local?: boolean;
  /** Checks the words that follow its name in `radial notify add`. */
  configure(words: string[]): Settings;
  /** Where it sends, with no secret. */
  describe(settings: Settings): string;
  /** Resolves once the notification has been taken. If it rejects, it is tried again later. */
  send(settings: Settings, notification: Notification, signal: AbortSignal): Promise<void>;
}
