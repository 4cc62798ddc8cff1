WITH conversations AS (
  SELECT
    matched,
    user_hash,
    session_id,
    COUNT(*) AS run_count,
    MIN(started_at) AS first_run_at,
    MAX(started_at) AS last_run_at
  FROM `each-match`
  WHERE matched IS NOT FALSE
  GROUP BY matched, user_hash, session_id
)
SELECT
  matched,
  SUM(run_count) AS run_count,
  COUNT(*) AS conversation_count,
  COUNT(DISTINCT COALESCE(user_hash, session_id)) AS user_count,
  MIN(first_run_at) AS first_run_at,
  MAX(last_run_at) AS last_run_at
FROM conversations
GROUP BY matched
