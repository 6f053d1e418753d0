import { sharedUri } from "../records/imported.ts";
import type { Kind, Stored } from "../records/types.ts";
import { byCodeUnit } from "./order.ts";
import type { Entry, Problem } from "./views.ts";

/** Holds what every other partition depends on: membership, types and projects. */
export const SPACE_PARTITION = "";
export const IMAGE_PARTITION = "images";
export const STATUS_PARTITION = "statuses";
/** These are read as they are: no view depends on them. */
export const UNFOLDED_PARTITIONS: string[] = [IMAGE_PARTITION, STATUS_PARTITION];

const SPACE_KINDS: ReadonlySet<Kind> = new Set([
  "space",
  "addMember",
  "removeMember",
  "formerMember",
  "recordCopies",
  "memberName",
  "revokeDevice",
  "artifactType",
  "codeType",
  "guestComments",
  "site",
  "project",
  "editProject",
  "savedView",
  "agent",
]);

/** A goal's or project's URI for what is filed under it. */
export function partitionOf({ uri, kind, value }: Pick<Stored, "uri" | "kind" | "value">): string {
  if (SPACE_KINDS.has(kind)) return SPACE_PARTITION;
  if (kind === "image") return IMAGE_PARTITION;
  if (kind === "agentStatus") return STATUS_PARTITION;
  const { space, goal, project } = value as { space: string; goal?: string; project?: string };
  return sharedUri(space, kind === "goal" ? uri : goal ?? project!);
}

export function entryOf({ uri, cid, id, did, value }: Stored): Entry {
  return { uri, cid, id, author: did, createdAt: value.createdAt };
}

/** One partition's records, earliest first, and the reasons that some were left out. */
export class Partition {
  readonly problems: Problem[] = [];
  readonly #records: Stored[];
  readonly #byKind: Map<Kind, Stored[]>;

  constructor(records: Iterable<Stored>) {
    this.#records = Array.from(records, (record) => ({
      record,
      at: Date.parse(record.value.createdAt),
    }))
      .sort((a, b) => a.at - b.at || byCodeUnit(a.record.uri, b.record.uri))
      .map(({ record }) => record);
    this.#byKind = Map.groupBy(this.#records, (record) => record.kind);
  }

  all(): Stored[] {
    return this.#records;
  }

  /** The records of a kind against which `objection` has nothing. */
  of<K extends Kind>(
    kind: K,
    objection: (record: Stored<K>) => string | false | undefined = () => false,
  ): Stored<K>[] {
    return ((this.#byKind.get(kind) ?? []) as Stored<K>[]).filter((record) => {
      const reason = objection(record);
      if (reason) this.reject(record, reason);
      return !reason;
    });
  }

  reject({ uri }: { uri: string }, reason: string): void {
    this.problems.push({ uri, reason });
  }
}
