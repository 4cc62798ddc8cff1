-- All that alerts compare. Each observation is a run or a conversation, never a call: one run's
-- retries are no independent evidence. A rate is the mean of ones and zeros.
WITH observations AS (
  SELECT
    agent_version,
    'answered' AS measure,
    CAST(NULL AS STRING) AS tool,
    CAST(NULL AS STRING) AS score_name,
    '' AS rules,
    started_at,
    IF(outcome = 'answered', 1.0, 0.0) AS value
  FROM `runs`
  WHERE parent_run_id IS NULL
  UNION ALL
  SELECT
    agent_version, 'looping', IF(max_repeat >= @loop_repeats, repeated_tool, NULL), NULL, '',
    started_at, IF(max_repeat >= @loop_repeats, 1.0, 0.0)
  FROM `runs`
  WHERE parent_run_id IS NULL
  UNION ALL
  SELECT agent_version, 'problems', NULL, NULL, rules, last_run_at, IF(has_problem, 1.0, 0.0)
  FROM `each-conversation`
  WHERE has_problem IS NOT NULL AND rules IS NOT NULL
  UNION ALL
  SELECT
    agent_version, 'tool_failures', tool, NULL,
    COALESCE(MAX(rules), IF(COUNT(verdict) = 0, '0', '1')),
    run_started_at, IF(LOGICAL_OR(failed), 1.0, 0.0)
  FROM `each-result`
  GROUP BY agent_version, tool, run_id, run_started_at
  UNION ALL
  SELECT agent_version, 'scores', NULL, name, '', started_at, value
  FROM `each-score`
)
SELECT
  agent_version,
  measure,
  tool,
  score_name,
  rules,
  started_at >= @judged_since AS is_judged,
  started_at >= @window_since AS is_recent,
  MAX(started_at) AS latest_at,
  COUNT(*) AS size,
  SUM(value) AS total,
  SUM(value * value) AS squares,
  SUM(value * value * value) AS cubes
FROM observations
GROUP BY agent_version, measure, tool, score_name, rules, is_judged, is_recent
ORDER BY size DESC
LIMIT @max_rows
