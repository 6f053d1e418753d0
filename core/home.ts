import type { Actor } from "./bus.ts";
import type { Identities } from "./identity/identities.ts";
import type { Profiles } from "./identity/profiles.ts";
import type { Account } from "./pds/account.ts";

/** A data directory, with who can write from it and what it knows of other accounts. */
export interface Home {
  readonly directory: string;
  readonly profiles: Profiles;
  readonly identities: Identities;
  /** Tells the user of trouble that stops nothing. */
  warn(text: string): void;
  account(actor: Actor): Promise<Account>;
}
