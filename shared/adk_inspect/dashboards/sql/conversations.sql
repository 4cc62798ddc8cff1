SELECT
  agent_version,
  COUNT(*) AS conversation_count,
  COUNTIF(has_problem) AS with_problem,
  COUNT(has_problem) AS problem_known,
  COUNTIF(was_handed_off) AS handed_off,
  COUNT(was_handed_off) AS handoff_known,
  COUNT(DISTINCT IF(has_problem, COALESCE(user_hash, session_id), NULL)) AS user_count
FROM `each-conversation`
GROUP BY agent_version
LIMIT @max_rows
