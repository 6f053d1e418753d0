import { INSIDE } from "../runner/layout.ts";

/** What a setup installs outside the checkout. It is on disk, and part of the cached result. */
export const DEPENDENCIES = `${INSIDE.writable}/deps`;
/** What package managers download on the way. It is on disk too, and is not kept. */
export const DOWNLOADS = `${INSIDE.writable}/cache`;
/** What a setup did besides leaving files. */
export const SETUP_STATE = `${DEPENDENCIES}/.setup`;
