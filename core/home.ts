import type { Actor } from "./bus.ts";
import type { Identities } from "./identity/identities.ts";
import type { Profiles } from "./identity/profiles.ts";
import type { Account } from "./pds/account.ts";

/** What reading and writing public repos needs. A browser can supply it too. */
export interface Accounts {
  readonly profiles: Pick<Profiles, "chosenHosts">;
  readonly identities: Identities;
  account(actor: Actor): Promise<Account>;
}

/** A data directory, with who can write from it and what it knows of other accounts. */
export interface Home extends Accounts {
  readonly directory: string;
  readonly profiles: Profiles;
  /** Tells the user of trouble that stops nothing. */
  warn(text: string): void;
}
