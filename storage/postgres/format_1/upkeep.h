// The functions of format 1 that reclaim space.
#pragma once

#include <string_view>

namespace tidings::pgstore {

inline constexpr std::string_view kFormat1Upkeep = R"sql(
-- Frees some of what has been erased, and returns whether there was any.
CREATE FUNCTION free_erased(grace_micros bigint) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  r record;
BEGIN
  IF NOT pg_try_advisory_xact_lock('erased'::regclass::oid::integer, 0) THEN RETURN false; END IF;
  FOR r IN WITH taken AS (
      DELETE FROM erased WHERE ctid = ANY (ARRAY(SELECT ctid FROM erased LIMIT 500)) RETURNING *)
      SELECT writer, number, piece_count, sum(size)::bigint AS size FROM taken GROUP BY 1, 2, 3 LOOP
    IF r.piece_count IS NOT NULL THEN
      DELETE FROM ONLY pieces
      WHERE writer = r.writer AND number >= r.number AND number < r.number + r.piece_count;
    ELSE
      UPDATE objects SET used_bytes = used_bytes - r.size,
        delete_at = CASE WHEN used_bytes = r.size
          THEN now() + grace_micros * interval '1 microsecond' END,
        repack_at = CASE WHEN used_bytes > r.size AND (used_bytes - r.size) * 3 < size
          THEN coalesce(repack_at, now() + interval '30 seconds') END
      WHERE writer = r.writer AND number = r.number;
    END IF;
  END LOOP;
  RETURN FOUND;
END $$;

-- Moves what is still needed to `pieces`, and truncates the shelf. It waits for nobody: whoever
-- writes to a shelf has it locked until the log points there.
CREATE FUNCTION clear_shelf(target bigint) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  r record;
BEGIN
  EXECUTE format('LOCK shelf_%s NOWAIT', target);
  FOR r IN SELECT partition, key, writer, number, piece_count FROM log WHERE shelf = target
      FOR UPDATE NOWAIT LOOP
    EXECUTE format('INSERT INTO pieces SELECT * FROM shelf_%s
                    WHERE writer = $1 AND number >= $2 AND number < $3', target)
      USING r.writer, r.number, r.number + r.piece_count;
    UPDATE log SET shelf = NULL WHERE partition = r.partition AND key = r.key;
  END LOOP;
  EXECUTE format('TRUNCATE shelf_%s', target);
  -- A dump takes its snapshot before its locks, and would find the shelf empty.
  PERFORM pg_stat_clear_snapshot();
  IF EXISTS (SELECT FROM pg_stat_activity
             WHERE application_name = 'pg_dump' AND datname = current_database()) THEN
    RAISE lock_not_available;
  END IF;
  RETURN true;
EXCEPTION WHEN lock_not_available THEN
  RETURN false;
END $$;

-- Clears the shelves that are full and unused or, if thorough, all that are mostly unused. Returns
-- the one to write to, or null if none has room.
CREATE FUNCTION tidy_shelves(is_thorough bigint) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  full_bytes constant bigint := 32 << 20;
  bytes bigint;
  begun bigint;
  vacant bigint;
BEGIN
  PERFORM pg_advisory_xact_lock('pieces'::regclass::oid::integer, 0);
  FOR s IN 1 .. 16 LOOP
    bytes := pg_relation_size(('shelf_' || s)::regclass);
    IF (CASE WHEN bytes > 0 AND is_thorough = 1
          THEN (SELECT coalesce(sum(size), 0) FROM log WHERE shelf = s::bigint) * 8 < bytes
          ELSE bytes >= full_bytes AND NOT EXISTS (SELECT FROM log WHERE shelf = s::bigint) END) THEN
      IF clear_shelf(s) THEN bytes := 0; END IF;
    END IF;
    IF bytes = 0 THEN
      vacant := coalesce(vacant, s);
    ELSIF bytes < full_bytes THEN
      begun := coalesce(begun, s);
    END IF;
  END LOOP;
  RETURN coalesce(begun, vacant);
END $$;

CREATE FUNCTION forget_tombstones() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  cutoff timestamptz := now() - interval '10 minutes';
  newest bigint := greatest(
    (SELECT max(revision) FROM (SELECT revision FROM catalog WHERE erased_at < cutoff OFFSET 0) old),
    (SELECT max(revision) FROM erased_partitions WHERE erased_at < cutoff));
BEGIN
  IF newest IS NULL THEN RETURN; END IF;
  UPDATE cluster SET forgotten_revision = greatest(forgotten_revision, newest);
  DELETE FROM catalog WHERE erased_at < cutoff AND revision + 0 <= newest;
  DELETE FROM erased_partitions WHERE revision <= newest;
END $$;

-- Adds the `known` lineages to this database's own, or `fresh` if it would have none. Gives all.
CREATE FUNCTION keep_lineages(known bigint[], fresh bigint) RETURNS SETOF bigint
LANGUAGE plpgsql AS $$
DECLARE
  here bytea := current_home();
BEGIN
  DELETE FROM own_lineages WHERE home <> here;
  INSERT INTO own_lineages SELECT here, unnest(known) ORDER BY 2 ON CONFLICT DO NOTHING;
  IF fresh IS NOT NULL AND NOT EXISTS (SELECT FROM own_lineages WHERE home = here) THEN
    INSERT INTO own_lineages VALUES (here, fresh);
  END IF;
  RETURN QUERY SELECT lineage FROM own_lineages WHERE home = here;
END $$;

-- For the operator, once the database that this one was copied from will never serve again.
CREATE FUNCTION adopt_objects() RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM keep_lineages(ARRAY(SELECT DISTINCT lineage FROM objects), NULL);
END $$;

-- Points records at their copies, in a new object or else in the log's own rows. It skips those
-- that are being erased, and so waits for no lock.
CREATE FUNCTION move_records(
  its_bucket text, its_writer bigint, its_object bigint, ids bigint[], keys bigint[],
  sizes bigint[], old_writers bigint[], old_numbers bigint[], starts bigint[], contents bytea[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF its_object > 0 THEN PERFORM claim_object(its_bucket, its_writer, its_object); END IF;
  FOR i IN 1 .. cardinality(ids) LOOP
    PERFORM FROM log WHERE partition = ids[i] AND key = keys[i]
      AND (writer, number) IS NOT DISTINCT FROM (old_writers[i], old_numbers[i])
      FOR UPDATE SKIP LOCKED;
    IF FOUND THEN
      UPDATE log SET writer = CASE WHEN its_object > 0 THEN its_writer END,
        number = nullif(its_object, 0), start = starts[i], value = contents[i]
      WHERE partition = ids[i] AND key = keys[i];
      INSERT INTO erased VALUES (old_writers[i], old_numbers[i], NULL, sizes[i]);
    ELSIF its_object > 0 THEN
      INSERT INTO erased VALUES (its_writer, its_object, NULL, sizes[i]);
    END IF;
  END LOOP;
END $$;
)sql";

}  // namespace tidings::pgstore
