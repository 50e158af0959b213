// The functions of format 1 that reclaim space.
#pragma once

#include <string_view>

namespace tidings::pgstore {

inline constexpr std::string_view kFormat1Upkeep = R"sql(
-- Frees some of what has been erased, and returns its bytes in pieces, or null if there was nothing.
CREATE FUNCTION free_erased(grace_micros bigint) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  r record;
  freed bigint;
BEGIN
  IF NOT pg_try_advisory_xact_lock('erased'::regclass::oid::integer, 0) THEN RETURN NULL; END IF;
  FOR r IN WITH taken AS (
      DELETE FROM erased WHERE ctid = ANY (ARRAY(SELECT ctid FROM erased LIMIT 500)) RETURNING *)
      SELECT writer, number, piece_count, sum(size)::bigint AS size FROM taken GROUP BY 1, 2, 3 LOOP
    freed := coalesce(freed, 0);
    IF r.piece_count IS NOT NULL THEN
      DELETE FROM pieces
      WHERE writer = r.writer AND number >= r.number AND number < r.number + r.piece_count;
      freed := freed + r.size;
    ELSE
      UPDATE objects SET used_bytes = used_bytes - r.size,
        delete_at = CASE WHEN used_bytes = r.size
          THEN now() + grace_micros * interval '1 microsecond' END,
        repack_at = CASE WHEN used_bytes > r.size AND (used_bytes - r.size) * 3 < size
          THEN coalesce(repack_at, now() + interval '30 seconds') END
      WHERE writer = r.writer AND number = r.number;
    END IF;
  END LOOP;
  RETURN freed;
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
