// A repo is a Merkle search tree from `collection/rkey` to record CID. We keep only the nodes whose
// span overlaps one key prefix. A node's CID covers all beneath it, so a walk of the new tree stops
// at every kept node, and the work follows the size of the change and not of the repo.
import * as CBOR from "@atcute/cbor";
import { RadialError } from "../errors.ts";

const MAX_KEY_LENGTH = 1024;
const MAX_NODE_ENTRIES = 2000;
const MAX_KEYS = 500_000;
export const MAX_DEPTH = 128;
/** Sorts after every key: keys are ASCII. */
const END = "\uffff";

interface Node {
  keys: string[];
  values: string[];
  /** `subtrees[i]` holds what sorts between `keys[i - 1]` and `keys[i]`. */
  subtrees: (string | undefined)[];
}

/** A node, and the keys that its parent says it lies between. */
interface Span {
  cid: string;
  after: string;
  before: string;
}

export type KeptNodes = (cid: string) => Uint8Array | undefined;

export interface TreeSource {
  prefix: string;
  root: string;
  /** The root of the tree that `kept` was taken from. */
  previous?: string;
  kept: KeptNodes;
  /** The blocks, in the order asked for. */
  load(cids: string[]): Promise<Uint8Array[]>;
}

export interface TreeDiff {
  /** Key to record CID, for what is new or rewritten. */
  changed: Map<string, string>;
  removed: Set<string>;
  addedNodes: Map<string, Uint8Array>;
  droppedNodes: string[];
}

export async function diffTree(
  { prefix, root, previous, kept, load }: TreeSource,
): Promise<TreeDiff> {
  const changed = new Map<string, string>();
  const addedNodes = new Map<string, Uint8Array>();
  const reached = new Set<string>();
  let level: Span[] = [{ cid: root, after: "", before: END }];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) throw malformed("is too deep");
    const fresh = level.filter(({ cid }) => {
      if (reached.has(cid)) throw malformed("holds one node twice");
      reached.add(cid);
      return previous === undefined || !kept(cid);
    });
    const blocks = await load(fresh.map(({ cid }) => cid));
    level = fresh.flatMap((span, index) => {
      const { keys, values, subtrees } = decodeNode(blocks[index]);
      const bounds = [span.after, ...keys, span.before];
      if (bounds.some((key, i) => i > 0 && key <= bounds[i - 1])) {
        throw malformed("is out of order");
      }
      addedNodes.set(span.cid, blocks[index]);
      keys.forEach((key, i) => key.startsWith(prefix) && changed.set(key, values[i]));
      if (changed.size > MAX_KEYS) {
        throw new RadialError(
          `the repo has over ${MAX_KEYS} new records, the limit for one read; remove that member`,
        );
      }
      return subtrees.flatMap((cid, i) =>
        cid && bounds[i + 1] > prefix && bounds[i] < prefix + END
          ? { cid, after: bounds[i], before: bounds[i + 1] }
          : []
      );
    });
  }

  const removed = new Set<string>();
  const droppedNodes: string[] = [];
  for (const pending = [previous]; pending.length > 0;) {
    const cid = pending.pop();
    const block = cid && !reached.has(cid) && kept(cid);
    if (!block) continue;
    reached.add(cid);
    droppedNodes.push(cid);
    const { keys, values, subtrees } = decodeNode(block);
    for (const subtree of subtrees) pending.push(subtree);
    keys.forEach((key, i) => {
      if (changed.get(key) === values[i]) changed.delete(key);
      else if (key.startsWith(prefix) && !changed.has(key)) removed.add(key);
    });
  }
  return { changed, removed, addedNodes, droppedNodes };
}

/** The record CID at a key within the kept prefix. */
export function findKey(root: string, key: string, nodes: KeptNodes): string | undefined {
  for (let block = nodes(root); block;) {
    const { keys, values, subtrees } = decodeNode(block);
    const place = keys.filter((other) => other < key).length;
    if (keys[place] === key) return values[place];
    block = subtrees[place] === undefined ? undefined : nodes(subtrees[place]);
  }
}

function decodeNode(block: Uint8Array): Node {
  try {
    const { l: left, e: entries } = CBOR.decode(block);
    const node: Node = { keys: [], values: [], subtrees: [left === null ? undefined : link(left)] };
    if (!(entries.length <= MAX_NODE_ENTRIES)) throw new RangeError("too wide");
    let key = "";
    for (const { p: shared, k: rest, v: value, t: right } of entries) {
      const suffix = CBOR.fromBytes(rest);
      if (!(shared >= 0 && shared <= key.length && shared + suffix.length <= MAX_KEY_LENGTH)) {
        throw new RangeError("bad key");
      }
      key = key.slice(0, shared) + String.fromCharCode(...suffix);
      node.keys.push(key);
      node.values.push(link(value));
      node.subtrees.push(right === null ? undefined : link(right));
    }
    return node;
  } catch {
    throw malformed("has an unreadable node");
  }
}

function link(value: unknown): string {
  if (value instanceof CBOR.CidLinkWrapper) return value.$link;
  throw new TypeError("not a link");
}

function malformed(fault: string): RadialError {
  return new RadialError(`the repo's tree ${fault}; its PDS's operator must repair it`);
}
