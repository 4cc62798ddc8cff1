-- All that alerts compare. Each observation is a customer: one who tries again and again is no
-- independent evidence. A rate is the mean of ones and zeros.
WITH root_runs AS (
  SELECT *, COALESCE(user_hash, session_id) AS customer FROM `each-run` WHERE parent_run_id IS NULL
),
facts AS (
  SELECT
    agent_version,
    customer,
    'answered' AS measure,
    CAST(NULL AS STRING) AS tool,
    CAST(NULL AS STRING) AS score_name,
    '' AS rules,
    started_at,
    IF(outcome = 'answered', 1.0, 0.0) AS value
  FROM root_runs
  WHERE outcome_known IS NOT FALSE
  UNION ALL
  SELECT
    agent_version, customer, 'looping', IF(looping, repeated_tool, NULL), NULL,
    '', started_at, IF(looping, 1.0, 0.0)
  FROM root_runs
  UNION ALL
  SELECT
    agent_version, COALESCE(user_hash, session_id), 'problems', NULL, NULL, rules, last_run_at,
    IF(has_problem, 1.0, 0.0)
  FROM `each-conversation`
  WHERE has_problem IS NOT NULL AND rules IS NOT NULL
  UNION ALL
  SELECT
    s.agent_version, COALESCE(user_hash, session_id), 'tool_failures', tool, NULL,
    COALESCE(s.rules, IF(verdict IS NULL, '0', '1')), run_started_at, IF(failed, 1.0, 0.0)
  FROM `each-result` AS s
  JOIN (SELECT run_id, user_hash, session_id FROM `runs`) AS r ON r.run_id = s.run_id
  UNION ALL
  SELECT agent_version, COALESCE(user_hash, session_id), 'scores', NULL, name, '', started_at, value
  FROM `each-score`
),
observations AS (
  SELECT
    agent_version,
    measure,
    MAX(tool) AS tool,
    score_name,
    rules,
    started_at >= @judged_since AS is_judged,
    started_at >= @window_since AS is_recent,
    MAX(started_at) AS latest_at,
    COUNT(*) AS facts_count,
    CASE measure WHEN 'answered' THEN MIN(value) WHEN 'scores' THEN AVG(value) ELSE MAX(value) END
      AS value
  FROM (SELECT *, IF(measure = 'looping', NULL, tool) AS subject FROM facts) AS f
  GROUP BY agent_version, measure, subject, score_name, rules, is_judged, is_recent, customer
)
SELECT
  agent_version,
  measure,
  tool,
  score_name,
  rules,
  is_judged,
  is_recent,
  MAX(latest_at) AS latest_at,
  SUM(facts_count) AS facts_count,
  COUNT(*) AS size,
  SUM(value) AS total,
  SUM(value * value) AS squares,
  SUM(value * value * value) AS cubes
FROM observations
GROUP BY agent_version, measure, tool, score_name, rules, is_judged, is_recent
ORDER BY size DESC
LIMIT @max_rows
