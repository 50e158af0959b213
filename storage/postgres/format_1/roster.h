// The functions of format 1 for members, owners and followers.
#pragma once

#include <string_view>

namespace tidings::pgstore {

inline constexpr std::string_view kFormat1Roster = R"sql(
-- What has changed after the revision `since`, in one snapshot. The first row has the revision, and
-- whether all follows instead: a server that has restarted, or another one, may have lost changes.
CREATE FUNCTION changes_since(since bigint, known_server bytea)
RETURNS TABLE (kind integer, name bytea, content bytea, number bigint, version bigint)
STABLE LANGUAGE plpgsql AS $$
DECLARE
  head cluster;
  server bytea := timestamptz_send(pg_postmaster_start_time());
BEGIN
  SELECT * INTO head FROM cluster;
  IF server <> known_server OR since NOT BETWEEN head.forgotten_revision AND head.revision THEN
    since := 0;
  END IF;
  kind := 0; name := server; number := since; version := head.revision;
  RETURN NEXT;
  IF since = head.revision THEN RETURN; END IF;
  RETURN QUERY SELECT 1, key, value, 0::bigint, revision FROM catalog
    WHERE revision > since ORDER BY revision;
  RETURN QUERY SELECT 2, NULL::bytea, int8send(owner), id, revision FROM partitions
    WHERE revision > since;
  RETURN QUERY SELECT 2, NULL::bytea, int8send(0), id, revision FROM erased_partitions
    WHERE revision > since;
  IF head.members_revision > since THEN
    kind := 3;
    RETURN NEXT;
    RETURN QUERY SELECT 4, NULL::bytea, card, id, 0::bigint FROM members ORDER BY id;
  END IF;
END $$;

CREATE FUNCTION session_name(broker bigint) RETURNS text STABLE LANGUAGE sql AS
  $$SELECT 'tidings ' || left(id, 12) || ' broker ' || broker FROM cluster$$;

-- Returns null if the store is an unfinished copy.
CREATE FUNCTION enrol(me bigint, my_card bytea, lease_micros bigint, my_bucket text) RETURNS bigint
LANGUAGE sql AS $$
  UPDATE cluster SET revision = revision + 1, members_revision = revision + 1;
  INSERT INTO members
  SELECT me, lease_micros * interval '1 microsecond', clock_timestamp(), clock_timestamp(), my_card,
         my_bucket
  FROM cluster WHERE NOT unfinished_copy
  ON CONFLICT (id) DO UPDATE SET card = excluded.card RETURNING id;
$$;

-- Gives no row to one that is no member, and otherwise those that it may take off.
CREATE FUNCTION renew(me bigint, was_steady bigint, my_card bytea)
RETURNS TABLE (has_card boolean, expired bigint) LANGUAGE sql AS $$
  WITH mine AS (
    UPDATE members SET renewed_at = now(), steady_since = CASE
      WHEN was_steady = 1 AND now() < renewed_at + lease * 0.6 THEN steady_since ELSE now() END
    WHERE id = me RETURNING card, steady_since)
  SELECT mine.card = my_card, other.id FROM mine LEFT JOIN members other
    ON other.id <> me AND greatest(other.renewed_at, mine.steady_since) + other.lease < now();
$$;

-- Its sessions end first, as one that has stopped in a transaction may hold any lock.
CREATE FUNCTION take_off(me bigint, member bigint, only_if_expired bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM members
                 WHERE id = member AND (only_if_expired = 0 OR renewed_at + lease < now())) THEN
    RETURN;
  END IF;
  PERFORM pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE member <> me AND usename = session_user
    AND application_name = (SELECT session_name(member));
  UPDATE cluster SET revision = revision + 1, members_revision = revision + 1;
  DELETE FROM members WHERE id = member AND (only_if_expired = 0 OR renewed_at + lease < now());
END $$;

CREATE FUNCTION reassign(me bigint, ids bigint[], sources bigint[], targets bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  new_revision bigint := next_revision();
  fresh bigint := nextval('epochs');
  present bigint[] := ARRAY(SELECT id FROM members);
  m record;
BEGIN
  FOR m IN SELECT * FROM unnest(ids, sources, targets) u (id, source, target)
      WHERE id <> 0 AND target = ANY (present) AND (source = me OR source <> ALL (present))
      ORDER BY id LOOP
    UPDATE partitions SET owner = m.target, revision = new_revision, epoch = fresh
    WHERE id = m.id AND owner = m.source;
  END LOOP;
END $$;
)sql";

}  // namespace tidings::pgstore
