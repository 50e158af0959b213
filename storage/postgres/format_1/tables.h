// The tables of format 1.
#pragma once

#include <string_view>

namespace tidings::pgstore {

// Locks are always taken in this order: the row of `cluster`, then partitions by id.
inline constexpr std::string_view kFormat1Tables = R"sql(
-- One row. Each change of the catalog, the members or an owner raises the revision, and holds this
-- row until it commits. So revisions become visible in order.
CREATE TABLE cluster (
  id text NOT NULL DEFAULT replace(gen_random_uuid()::text, '-', ''),
  revision bigint NOT NULL DEFAULT 1,
  members_revision bigint NOT NULL DEFAULT 1,
  forgotten_revision bigint NOT NULL DEFAULT 0,  -- Tombstones up to this one may be gone.
  bucket text NOT NULL DEFAULT '',
  unfinished_copy boolean NOT NULL DEFAULT false  -- No broker may join while it is set.
);
INSERT INTO cluster DEFAULT VALUES;

-- One row. Broker 1 never runs: it owns what was written by a store that had not joined.
CREATE TABLE counters (
  next_id bigint NOT NULL,
  last_broker bigint NOT NULL,
  last_home bytea  -- The current_home() that last gave out ids.
);
INSERT INTO counters VALUES (0, 1);

CREATE TABLE members (
  id bigint PRIMARY KEY,
  lease interval NOT NULL,
  renewed_at timestamptz NOT NULL,
  steady_since timestamptz NOT NULL,  -- No renewal has been late since then.
  card bytea NOT NULL,
  bucket text NOT NULL  -- The one that it can read, if any.
) WITH (fillfactor = 20);

CREATE TABLE catalog (
  key bytea PRIMARY KEY,
  value bytea,
  revision bigint NOT NULL,
  erased_at timestamptz
);
CREATE INDEX ON catalog (revision);
CREATE INDEX ON catalog (erased_at) WHERE erased_at IS NOT NULL;

CREATE SEQUENCE epochs;
CREATE TABLE partitions (
  id bigint PRIMARY KEY,
  owner bigint NOT NULL,
  revision bigint NOT NULL,  -- At which it got its owner.
  epoch bigint NOT NULL,
  writes bigint NOT NULL,  -- In this epoch. It shows an owner that the database has lost one.
  log_bytes bigint NOT NULL
) WITH (fillfactor = 30);
CREATE INDEX ON partitions (revision);
INSERT INTO partitions VALUES (0, 0, 0, nextval('epochs'), 0, 0);

CREATE TABLE erased_partitions (
  id bigint PRIMARY KEY,
  revision bigint NOT NULL,
  erased_at timestamptz NOT NULL
);
CREATE INDEX ON erased_partitions (revision);

CREATE TABLE state (
  partition bigint,
  key bytea,
  value bytea NOT NULL,
  PRIMARY KEY (partition, key)
) WITH (fillfactor = 70, toast_tuple_target = 4096, autovacuum_vacuum_scale_factor = 0.05);
ALTER TABLE state ALTER value SET STORAGE EXTERNAL;

-- A record is in `value`, or from `start` in the object (writer, number), or else in `piece_count`
-- pieces from (writer, number) on, which are on `shelf` if that is set.
CREATE TABLE log (
  partition bigint,
  key bigint,
  size bigint NOT NULL,
  writer bigint,
  number bigint,
  piece_count bigint,
  shelf bigint,
  start bigint,
  checksum bigint,
  value bytea,
  PRIMARY KEY (partition, key)
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0.05);
ALTER TABLE log ALTER value SET STORAGE EXTERNAL;
CREATE INDEX ON log (writer, number) WHERE start IS NOT NULL;
CREATE INDEX ON log (shelf) WHERE shelf IS NOT NULL;

-- Each fills a page, which costs the server far less than TOAST's four rows to a page.
CREATE TABLE pieces (
  writer bigint,
  number bigint,
  data bytea NOT NULL,
  PRIMARY KEY (writer, number)
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_cost_delay = 0);
ALTER TABLE pieces ALTER data SET STORAGE PLAIN, ALTER data SET STATISTICS 0;
ALTER TABLE log ALTER value SET STATISTICS 0;
ALTER TABLE state ALTER value SET STATISTICS 0;

-- New pieces go on a shelf while one has room. Most are soon erased, and a shelf is then truncated,
-- which spares deleting them, vacuuming, and mostly even writing their pages.
DO $$ BEGIN
  FOR shelf IN 1 .. 16 LOOP
    EXECUTE format('CREATE TABLE shelf_%s (PRIMARY KEY (writer, number)) INHERITS (pieces)
                    WITH (autovacuum_enabled = false)', shelf);
  END LOOP;
END $$;

-- What is left of erasures too large for one commit: a span of the log, or else a range of state.
-- Its rows count as gone.
CREATE TABLE deferred_erasures (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  partition bigint NOT NULL,
  low bigint,
  high bigint,
  first_key bytea,
  end_key bytea
);

-- Records that have left the log, and whose pieces or share of an object are yet to be freed.
CREATE TABLE erased (
  writer bigint NOT NULL,
  number bigint NOT NULL,
  piece_count bigint,
  size bigint NOT NULL
);

-- A row comes before its upload. The commit that points into the object claims it.
CREATE TABLE objects (
  writer bigint,
  number bigint,
  size bigint NOT NULL,
  lineage bigint NOT NULL,
  used_bytes bigint NOT NULL DEFAULT 0,
  created_at timestamptz NOT NULL DEFAULT now(),
  delete_at timestamptz,
  repack_at timestamptz,
  is_claimed boolean NOT NULL DEFAULT false,
  is_condemned boolean NOT NULL DEFAULT false,
  PRIMARY KEY (writer, number)
);
CREATE INDEX ON objects (delete_at) WHERE delete_at IS NOT NULL;
CREATE INDEX ON objects (repack_at) WHERE repack_at IS NOT NULL;

-- The lineages whose objects this database may delete. A copy must leave those of its original, so
-- only rows of the current_home() count. After a restart or a failover, the running brokers put
-- them back.
CREATE TABLE own_lineages (
  home bytea,
  lineage bigint,
  PRIMARY KEY (home, lineage)
);
)sql";

}  // namespace tidings::pgstore
