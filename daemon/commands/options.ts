import { Option } from "@commander-js/extra-typings";

export function configOption(): Option<"--config <file>"> {
  return new Option(
    "--config <file>",
    "the configuration (default: RADIAL_CONFIG, else radial.json in the data directory)",
  );
}
