import type { l } from "@atproto/lex-schema";
import * as records from "../../lexicons/generated/records.ts";
import type { Kind } from "./types.ts";

export const SCHEMAS: Record<Kind, l.RecordSchema> = { ...records };
