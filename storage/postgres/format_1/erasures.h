// The functions of format 1 that erase ranges.
#pragma once

#include <string_view>

namespace tidings::pgstore {

// A million rows take seconds to delete, which would hold up every partition in the group. So each
// deletes at most `max_rows`, or all if that is null, and defers the rest.
inline constexpr std::string_view kFormat1Erasures = R"sql(
-- From `low` to `high`, both included. Returns the bytes freed.
CREATE FUNCTION erase_log(target bigint, low bigint, high bigint, max_rows bigint DEFAULT 5000)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  rest bigint;
  freed bigint;
BEGIN
  IF high - low >= max_rows THEN
    SELECT key INTO rest FROM log WHERE partition = target AND key BETWEEN low AND high
    ORDER BY key OFFSET max_rows LIMIT 1;
    IF FOUND THEN
      INSERT INTO deferred_erasures VALUES (DEFAULT, target, rest, high);
      high := rest - 1;
    END IF;
  END IF;
  WITH gone AS (DELETE FROM log WHERE partition = target AND key BETWEEN low AND high
                RETURNING writer, number, piece_count, size, shelf),
       noted AS (INSERT INTO erased SELECT writer, number, piece_count, size FROM gone
                 WHERE writer IS NOT NULL AND shelf IS NULL)
  SELECT coalesce(sum(size), 0) INTO freed FROM gone;
  IF freed > 0 THEN UPDATE partitions SET log_bytes = log_bytes - freed WHERE id = target; END IF;
  RETURN freed;
END $$;

CREATE FUNCTION erase_state(target bigint, first_key bytea, end_key bytea,
                            max_rows bigint DEFAULT 5000)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  rest bytea;
BEGIN
  IF max_rows IS NOT NULL AND end_key <> first_key || '\x00'::bytea THEN
    SELECT key INTO rest FROM state WHERE partition = target AND key >= first_key AND key < end_key
    ORDER BY key OFFSET max_rows LIMIT 1;
    IF FOUND THEN
      INSERT INTO deferred_erasures VALUES (DEFAULT, target, NULL, NULL, rest, end_key);
      end_key := rest;
    END IF;
  END IF;
  DELETE FROM state WHERE partition = target AND key >= first_key AND key < end_key;
END $$;

-- The caller must have locked its partition, if that exists.
CREATE FUNCTION resume_erasure(erasure bigint, max_rows bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  e deferred_erasures;
BEGIN
  DELETE FROM deferred_erasures WHERE id = erasure RETURNING * INTO e;
  IF e.low IS NOT NULL THEN
    PERFORM erase_log(e.partition, e.low, e.high, max_rows);
  ELSIF FOUND THEN
    PERFORM erase_state(e.partition, e.first_key, e.end_key, max_rows);
  END IF;
END $$;

-- Takes the oldest a step further, and returns whether there was one.
CREATE FUNCTION advance_erasures() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  e deferred_erasures;
BEGIN
  IF NOT pg_try_advisory_xact_lock('deferred_erasures'::regclass::oid::integer, 0) THEN
    RETURN false;
  END IF;
  SELECT * INTO e FROM deferred_erasures ORDER BY id LIMIT 1;
  IF NOT FOUND THEN RETURN false; END IF;
  PERFORM FROM partitions WHERE id = e.partition FOR NO KEY UPDATE;
  PERFORM resume_erasure(e.id, 5000);
  RETURN true;
END $$;
)sql";

}  // namespace tidings::pgstore
