-- A conversation counts once for each release that served it. A fact is true if any of its runs
-- says so, false if all deny it, and otherwise unknown. So are its rules, unless all agree.
SELECT
  agent_version,
  user_hash,
  session_id,
  MAX(started_at) AS last_run_at,
  IF(COUNT(DISTINCT COALESCE(rules, '1')) = 1, COALESCE(MAX(rules), '1'), NULL) AS rules,
  IF(MAX(problems) > 0, TRUE, IF(COUNT(problems) = COUNT(*), FALSE, NULL)) AS has_problem,
  IF(LOGICAL_OR(handed_off), TRUE, IF(COUNT(handed_off) = COUNT(*), FALSE, NULL)) AS was_handed_off
FROM `each-run`
WHERE (@version IS NULL OR agent_version = @version) AND parent_run_id IS NULL
GROUP BY agent_version, user_hash, session_id
