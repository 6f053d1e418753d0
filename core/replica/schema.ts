/** Raise this when the fold's rules or its stored views change: replicas then fold afresh. */
export const FOLD_VERSION = 22;

// A row of `records` with no cid is a deletion, and one with a problem has no value. Everything
// after `dirty` is derived from `records`, one partition at a time.
export const MIGRATIONS: string[] = [
  `
  CREATE TABLE records (
    uri TEXT PRIMARY KEY, cid TEXT, rev TEXT NOT NULL, seq INTEGER NOT NULL UNIQUE,
    id TEXT NOT NULL, kind TEXT NOT NULL, part TEXT, project TEXT, problem TEXT, stored TEXT
  );
  CREATE INDEX records_part ON records (part, seq);
  CREATE INDEX records_id ON records (id);
  CREATE INDEX records_project ON records (project) WHERE project IS NOT NULL;
  CREATE INDEX records_problem ON records (uri) WHERE problem IS NOT NULL;
  CREATE TABLE extensions (name TEXT PRIMARY KEY, version INTEGER NOT NULL);
  CREATE TABLE dirty (part TEXT PRIMARY KEY) WITHOUT ROWID;

  CREATE TABLE space (fold INTEGER NOT NULL, stamp TEXT NOT NULL, json TEXT NOT NULL);
  CREATE TABLE goals (
    part TEXT PRIMARY KEY, project TEXT, state TEXT, stage TEXT, at INTEGER, labels TEXT,
    json TEXT, text TEXT
  );
  CREATE INDEX goals_at ON goals (at, part);
  CREATE INDEX goals_state ON goals (state, at, part);
  CREATE INDEX goals_stage ON goals (stage, at, part);
  CREATE TABLE requests (
    part TEXT, uri TEXT, project TEXT, state TEXT, ended INTEGER, assignee TEXT, type TEXT,
    at INTEGER, json TEXT
  );
  CREATE INDEX requests_part ON requests (part);
  CREATE INDEX requests_at ON requests (at, uri);
  CREATE INDEX requests_state ON requests (state, ended, at, uri);
  CREATE TABLE heads (
    part TEXT, uri TEXT, project TEXT, type TEXT, at INTEGER, needs TEXT, json TEXT
  );
  CREATE INDEX heads_part ON heads (part);
  CREATE INDEX heads_at ON heads (at, uri);
  CREATE INDEX heads_review ON heads (at, uri) WHERE instr(needs, 'review');
  CREATE INDEX heads_checks ON heads (at, uri) WHERE instr(needs, 'checks');
  CREATE INDEX heads_observation ON heads (at, uri) WHERE instr(needs, 'observation');
  CREATE TABLE inbox (part TEXT, did TEXT, at INTEGER, uri TEXT, kind TEXT, json TEXT);
  CREATE INDEX inbox_part ON inbox (part);
  CREATE INDEX inbox_did ON inbox (did, at, uri, kind);
  CREATE TABLE problems (part TEXT, uri TEXT, reason TEXT);
  CREATE INDEX problems_part ON problems (part);
`,
  `
  -- The copies that count of former members' records. Derived from the space's own partition.
  CREATE TABLE kept (uri TEXT PRIMARY KEY, cid TEXT, id TEXT, kind TEXT, part TEXT, project TEXT, stored TEXT);
  CREATE INDEX kept_part ON kept (part);
  CREATE INDEX kept_id ON kept (id);
  -- The other partitions that each one's fold has read.
  CREATE TABLE awaits (part TEXT, other TEXT);
  CREATE INDEX awaits_part ON awaits (part);
  CREATE INDEX awaits_other ON awaits (other);
  CREATE INDEX heads_ask ON heads (at, uri) WHERE instr(needs, 'ask');
  CREATE INDEX heads_restack ON heads (at, uri) WHERE instr(needs, 'restack');
  CREATE TABLE schedules (part TEXT, uri TEXT, at INTEGER, json TEXT);
  CREATE INDEX schedules_part ON schedules (part);
  CREATE TABLE allowances (part TEXT PRIMARY KEY, project TEXT) WITHOUT ROWID;

  ALTER TABLE goals RENAME COLUMN text TO title;
  CREATE INDEX goals_title ON goals (title);
  ALTER TABLE goals ADD COLUMN issue TEXT;
  CREATE INDEX goals_issue ON goals (issue) WHERE issue NOT NULL;
  -- The search index, which search.ts describes. A row of "search" has the id of its document.
  CREATE TABLE unindexed (part TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE documents (id INTEGER PRIMARY KEY, part TEXT, uri TEXT, json TEXT, text TEXT);
  CREATE INDEX documents_part ON documents (part);
  CREATE VIRTUAL TABLE search USING fts5 (
    tokens, content = '', contentless_delete = 1, tokenize = ascii
  );
  CREATE VIRTUAL TABLE search_terms USING fts5vocab (search, instance);

  -- Set only for a remark, which remarks.ts describes. "remark" is its time.
  ALTER TABLE records ADD COLUMN remark INTEGER;
  ALTER TABLE records ADD COLUMN author TEXT;
  ALTER TABLE records ADD COLUMN parent TEXT;
  ALTER TABLE records ADD COLUMN root TEXT;
  DROP INDEX records_part;
  CREATE INDEX records_part ON records (part, remark, seq);
  CREATE INDEX records_remarks ON records (part, author, remark) WHERE remark NOT NULL;
  CREATE INDEX records_parent ON records (parent, author, part) WHERE parent NOT NULL;
  CREATE INDEX records_root ON records (root, author, part) WHERE root NOT NULL;
  -- Long records without their texts, and those that have lately gone. See texts.ts.
  CREATE TABLE outlines (uri TEXT, cid TEXT, outline TEXT, UNIQUE (uri, cid));
  CREATE TABLE replaced (cid TEXT PRIMARY KEY, at INTEGER, stored TEXT);
  CREATE INDEX replaced_at ON replaced (at);
`,
];
