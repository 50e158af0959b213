// The functions of format 1 that open, write and read partitions.
#pragma once

#include <string_view>

namespace tidings::pgstore {

// Loops and LATERAL stand where joins could, as their plans suit a table of any size.
inline constexpr std::string_view kFormat1Partitions = R"sql(
CREATE FUNCTION next_revision() RETURNS bigint LANGUAGE sql AS
  'UPDATE cluster SET revision = revision + 1 RETURNING revision';

-- Gives a row for each partition that exists, with epoch -1 if it is another's.
CREATE FUNCTION open_partitions(me bigint, sorted_ids bigint[])
RETURNS TABLE (opened bigint, new_epoch bigint) LANGUAGE plpgsql AS $$
DECLARE
  fresh bigint := nextval('epochs');
BEGIN
  FOREACH opened IN ARRAY sorted_ids LOOP
    UPDATE partitions p SET epoch = fresh, writes = 0 WHERE id = opened AND (id = 0 OR owner = me
      OR me = 1 AND NOT EXISTS (SELECT FROM members m
                                WHERE m.id = p.owner AND m.renewed_at + m.lease > now()));
    new_epoch := CASE WHEN FOUND THEN fresh ELSE -1 END;
    IF FOUND OR EXISTS (SELECT FROM partitions WHERE id = opened) THEN RETURN NEXT; END IF;
  END LOOP;
END $$;

-- Tells this database from every copy of it: a dump has other oids, and a copy of the files another
-- run of the server. So has the original after a restart, which nothing tells from such a copy.
CREATE FUNCTION current_home() RETURNS bytea STABLE LANGUAGE sql AS $$
  SELECT timestamptz_send(pg_postmaster_start_time()) || oidsend('counters'::regclass)
    || oidsend(oid) FROM pg_database WHERE datname = current_database();
$$;

-- A database that was restored, or a standby, may not know of the last ids that were given out. So
-- it leaps past them, by a random amount in case it is restored twice.
CREATE FUNCTION reserve_ids(at_least bigint, wanted bigint) RETURNS bigint LANGUAGE sql AS $$
  UPDATE counters SET last_home = home, next_id = greatest(next_id, at_least) + wanted
    + CASE WHEN last_home <> home THEN ((1 + random()) * 2 ^ 40)::bigint ELSE 0 END
  FROM current_home() home
  RETURNING next_id - wanted;
$$;

CREATE FUNCTION claim_object(its_bucket text, its_writer bigint, its_number bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE objects SET is_claimed = true, used_bytes = size, delete_at = NULL
  WHERE writer = its_writer AND number = its_number AND NOT is_condemned
    AND its_bucket = (SELECT bucket FROM cluster);
  IF NOT FOUND THEN RAISE serialization_failure USING MESSAGE = 'the upload came too late'; END IF;
END $$;

-- Applies what many partitions have waiting: erasures first, and then writes. Epoch 0 stands for a
-- partition that does not exist. Gives a row for each partition that is refused, with the place of
-- the catalog change at fault if there is one, and then a row with the totals.
CREATE FUNCTION write_group(
  me bigint, is_revision bigint, its_bucket text, its_writer bigint, its_object bigint,
  its_shelf bigint,
  p_id bigint[], p_epoch bigint[], p_writes bigint[], p_bytes bigint[], p_wipes bigint[],
  p_ends bigint[], p_first_change bigint[], p_last_change bigint[],
  c_key bytea[], c_value bytea[], c_version bigint[],
  le_id bigint[], le_low bigint[], le_high bigint[],
  l_id bigint[], l_key bigint[], l_size bigint[], l_number bigint[], l_piece_count bigint[],
  l_start bigint[], l_checksum bigint[], l_value bytea[],
  se_id bigint[], se_begin bytea[], se_end bytea[],
  s_id bigint[], s_key bytea[], s_value bytea[])
RETURNS TABLE (refused bigint, contested bigint, new_epoch bigint, growth bigint)
LANGUAGE plpgsql AS $$
DECLARE
  new_revision bigint;
  refusals bigint[] := '{}';
  holds boolean;
  r record;
BEGIN
  IF current_setting('fsync') = 'off' THEN RAISE object_not_in_prerequisite_state; END IF;
  IF is_revision = 1 THEN
    new_revision := next_revision();
    new_epoch := nextval('epochs');
  END IF;
  IF its_object > 0 THEN PERFORM claim_object(its_bucket, its_writer, its_object); END IF;
  growth := 0;

  FOR i IN 1 .. cardinality(p_id) LOOP
    contested := NULL;
    FOR c IN p_first_change[i] .. p_last_change[i] LOOP
      IF c_version[c] <> coalesce(
          (SELECT revision FROM catalog WHERE key = c_key[c] AND value IS NOT NULL), 0) THEN
        contested := c - p_first_change[i];
        EXIT;
      END IF;
    END LOOP;
    IF p_epoch[i] = 0 THEN
      holds := NOT EXISTS (SELECT FROM partitions WHERE id = p_id[i]);
    ELSE
      UPDATE partitions SET writes = writes + 1,
        log_bytes = log_bytes + CASE WHEN contested IS NULL THEN p_bytes[i] ELSE 0 END
      WHERE id = p_id[i] AND epoch = p_epoch[i] AND writes = p_writes[i];
      holds := FOUND;
    END IF;
    IF NOT holds OR contested IS NOT NULL THEN
      IF NOT holds THEN contested := NULL; END IF;
      refused := p_id[i];
      refusals := refusals || refused;
      RETURN NEXT;
      CONTINUE;
    END IF;

    growth := growth + p_bytes[i];
    IF p_wipes[i] = 1 AND p_epoch[i] <> 0 THEN
      growth := growth - erase_log(p_id[i], 0, 9223372036854775807);
      PERFORM erase_state(p_id[i], '', decode(repeat('ff', 2700), 'hex'));  -- Past any key.
    END IF;
    IF p_epoch[i] = 0 AND p_ends[i] = 0 THEN
      WHILE EXISTS (SELECT FROM deferred_erasures WHERE partition = p_id[i]) LOOP
        PERFORM resume_erasure(id, NULL) FROM deferred_erasures WHERE partition = p_id[i];
      END LOOP;
      INSERT INTO partitions VALUES (p_id[i], me, new_revision, new_epoch, 0, p_bytes[i]);
      DELETE FROM erased_partitions WHERE id = p_id[i];
    ELSIF p_epoch[i] <> 0 AND p_ends[i] = 1 THEN
      DELETE FROM partitions WHERE id = p_id[i];
      INSERT INTO erased_partitions VALUES (p_id[i], new_revision, now());
    END IF;
    FOR c IN p_first_change[i] .. p_last_change[i] LOOP
      INSERT INTO catalog
      VALUES (c_key[c], c_value[c], new_revision, CASE WHEN c_value[c] IS NULL THEN now() END)
      ON CONFLICT (key) DO UPDATE
      SET value = excluded.value, revision = excluded.revision, erased_at = excluded.erased_at;
    END LOOP;
  END LOOP;

  FOR i IN 1 .. cardinality(le_id) LOOP
    CONTINUE WHEN le_id[i] = ANY (refusals);
    growth := growth - erase_log(le_id[i], le_low[i], le_high[i]);
  END LOOP;
  FOR i IN 1 .. cardinality(se_id) LOOP
    CONTINUE WHEN se_id[i] = ANY (refusals);
    PERFORM erase_state(se_id[i], se_begin[i], se_end[i]);
  END LOOP;
  -- An erasure must end before anything is written into its range.
  FOR r IN SELECT * FROM deferred_erasures WHERE partition <> ALL (refusals) LOOP
    IF EXISTS (SELECT FROM unnest(l_id, l_key) u (id, key)
               WHERE id = r.partition AND key BETWEEN r.low AND r.high)
        OR EXISTS (SELECT FROM unnest(s_id, s_key) u (id, key)
                   WHERE id = r.partition AND key >= r.first_key AND key < r.end_key) THEN
      PERFORM resume_erasure(r.id, NULL);
    END IF;
  END LOOP;

  IF cardinality(l_id) > 0 THEN
    FOR r IN SELECT * FROM unnest(l_id, l_key) u (id, key) WHERE id <> ALL (refusals)
        AND (SELECT true FROM log WHERE partition = u.id AND key = u.key) LOOP
      growth := growth - erase_log(r.id, r.key, r.key);
    END LOOP;
    INSERT INTO log
    SELECT id, key, size, CASE WHEN number IS NOT NULL THEN its_writer END, number, piece_count,
           CASE WHEN piece_count > 0 THEN nullif(its_shelf, 0) END, start, checksum, value
    FROM unnest(l_id, l_key, l_size, l_number, l_piece_count, l_start, l_checksum, l_value)
      u (id, key, size, number, piece_count, start, checksum, value)
    WHERE id <> ALL (refusals);
  END IF;
  IF cardinality(refusals) > 0 AND its_shelf = 0 THEN
    INSERT INTO erased SELECT its_writer, number, piece_count, size
    FROM unnest(l_id, l_number, l_piece_count, l_size) u (id, number, piece_count, size)
    WHERE id = ANY (refusals) AND number IS NOT NULL;
  END IF;

  INSERT INTO state SELECT * FROM unnest(s_id, s_key, s_value) u (id, key, value)
  WHERE id <> ALL (refusals)
  ON CONFLICT (partition, key) DO UPDATE SET value = excluded.value;

  refused := NULL;
  RETURN NEXT;
END $$;

CREATE FUNCTION read_log(target bigint, low bigint, high bigint, byte_limit bigint)
RETURNS SETOF log STABLE LANGUAGE plpgsql AS $$
DECLARE
  entry log;
  is_erasing boolean := EXISTS (SELECT FROM deferred_erasures WHERE partition = target);
BEGIN
  FOR entry IN SELECT * FROM log WHERE partition = target AND key BETWEEN low AND high
      ORDER BY key LOOP
    IF is_erasing THEN
      CONTINUE WHEN EXISTS (SELECT FROM deferred_erasures e
                            WHERE partition = target AND entry.key BETWEEN e.low AND e.high);
    END IF;
    RETURN NEXT entry;
    byte_limit := byte_limit - entry.size;
    EXIT WHEN byte_limit <= 0;
  END LOOP;
END $$;

CREATE FUNCTION read_pieces(shelf bigint, its_writer bigint, first_number bigint, its_count bigint)
RETURNS SETOF bytea STABLE LANGUAGE plpgsql AS $$
BEGIN
  IF its_count IS NULL THEN RETURN; END IF;
  RETURN QUERY EXECUTE format(
    'SELECT data FROM ONLY %I WHERE writer = $1 AND number >= $2 AND number < $3 ORDER BY number',
    coalesce('shelf_' || shelf, 'pieces')) USING its_writer, first_number, first_number + its_count;
END $$;

CREATE FUNCTION read_state(target bigint, first_key bytea, end_key bytea, byte_limit bigint)
RETURNS SETOF state STABLE LANGUAGE plpgsql AS $$
DECLARE
  entry state;
  is_erasing boolean := EXISTS (SELECT FROM deferred_erasures WHERE partition = target);
BEGIN
  FOR entry IN SELECT * FROM state WHERE partition = target AND key >= first_key AND key < end_key
      ORDER BY key LOOP
    IF is_erasing THEN
      CONTINUE WHEN EXISTS (SELECT FROM deferred_erasures e WHERE partition = target
                            AND entry.key >= e.first_key AND entry.key < e.end_key);
    END IF;
    RETURN NEXT entry;
    byte_limit := byte_limit - length(entry.value);
    EXIT WHEN byte_limit <= 0;
  END LOOP;
END $$;
)sql";

}  // namespace tidings::pgstore
