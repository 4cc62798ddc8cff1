-- Support's latest verdict on each event, with the root run that the event belongs to. One whose
-- run was never recorded still counts, at its own time and under no release. The agents
-- may hash their users with another key, so the run's hash is the one that counts.
WITH paired AS (
  SELECT v.*, r.run_id, r.agent_version, r.started_at, r.findings, r.user_hash AS run_user
  FROM `each-standing-verdict` AS v
  LEFT JOIN (SELECT * FROM `runs` WHERE parent_run_id IS NULL) AS r
    ON r.session_id = v.session_id AND r.invocation_id = v.invocation_id
  WHERE TRUE
  QUALIFY ROW_NUMBER() OVER (
    PARTITION BY v.session_id, v.user_hash, v.event_id
    ORDER BY
      IF(r.user_hash = v.user_hash, 0, 1),
      r.started_at > v.event_at,
      ABS(UNIX_MICROS(r.started_at) - UNIX_MICROS(v.event_at))
  ) = 1
)
SELECT
  * REPLACE (
    COALESCE(agent_version, '[unknown]') AS agent_version,
    COALESCE(started_at, event_at) AS started_at,
    IF(run_id IS NULL, user_hash, run_user) AS user_hash
  )
FROM paired
WHERE run_id IS NOT NULL OR (event_at >= @since AND event_at < @until)
