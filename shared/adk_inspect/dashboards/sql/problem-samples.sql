-- By release, the customers whom each problem touched. A row with no problem has all who were served.
WITH touched AS (
  SELECT
    problem, finding, tool, reason, agent_version, customer, started_at,
    CAST(NULL AS STRING) AS rules
  FROM `each-problem`
  UNION ALL
  SELECT
    NULL, NULL, NULL, NULL, agent_version, COALESCE(user_hash, session_id), started_at,
    IF(problems IS NULL, 'none', COALESCE(rules, '1'))
  FROM `runs`
  WHERE parent_run_id IS NULL
)
SELECT
  problem, finding, tool, reason, agent_version,
  IF(MIN(rules) = MAX(rules), MAX(rules), NULL) AS rules,
  COUNT(*) AS run_count,
  COUNT(DISTINCT customer) AS customers,
  COUNT(DISTINCT IF(started_at >= @window_since, customer, NULL)) AS recent_customers,
  COUNT(DISTINCT IF(started_at < @window_since, customer, NULL)) AS earlier_customers
FROM touched
GROUP BY problem, finding, tool, reason, agent_version
ORDER BY problem IS NOT NULL, customers DESC
LIMIT @max_rows
