import { Option } from "@commander-js/extra-typings";
import { parseRelays, type Relays } from "../../core/private/relays.ts";

export interface RelayOptions {
  relays?: Relays;
}

export function relaysOption(): Option<"--relays <mode>", undefined, undefined, Relays> {
  return new Option("--relays <mode>", "default, disabled, or relay URLs with commas between")
    .argParser(parseRelays);
}
