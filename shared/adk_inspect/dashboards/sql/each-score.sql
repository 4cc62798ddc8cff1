-- A conversation's latest score of each name, with its last run before the score, or its first.
WITH latest AS (
  SELECT session_id, user_hash, name, value, scored_at
  FROM (SELECT * REPLACE (LOWER(name) AS name) FROM `scores`)
  WHERE TRUE
  QUALIFY ROW_NUMBER() OVER (
    PARTITION BY session_id, user_hash, name ORDER BY scored_at DESC, score_id DESC
  ) = 1
),
-- Two joins, since one with an OR would pair all the users who share a session id.
paired AS (
  SELECT r.agent_version, r.run_id, r.started_at, r.session_id, r.user_hash, name, value, scored_at
  FROM `runs` AS r
  JOIN latest ON r.session_id = latest.session_id AND r.user_hash = latest.user_hash
  WHERE r.parent_run_id IS NULL
  UNION ALL
  SELECT r.agent_version, r.run_id, r.started_at, r.session_id, r.user_hash, name, value, scored_at
  FROM `runs` AS r
  JOIN latest ON r.session_id = latest.session_id AND latest.user_hash IS NULL
  WHERE r.parent_run_id IS NULL
)
SELECT agent_version, run_id, started_at, session_id, user_hash, name, value
FROM paired
WHERE TRUE
QUALIFY ROW_NUMBER() OVER (
  PARTITION BY session_id, user_hash, name
  ORDER BY
    scored_at DESC,
    started_at > scored_at,
    ABS(UNIX_MICROS(started_at) - UNIX_MICROS(scored_at)),
    run_id
) = 1
