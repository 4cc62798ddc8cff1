-- All that alerts compare. Each observation is a customer: one who tries again and again is no
-- independent evidence. A rate is the mean of ones and zeros.
WITH of_runs AS (
  SELECT
    agent_version,
    started_at >= @judged_since AS is_judged,
    started_at >= @window_since AS is_recent,
    MAX(started_at) AS latest_at,
    COUNT(*) AS run_count,
    COUNTIF(outcome_known IS NOT FALSE) AS known_runs,
    COUNTIF(outcome_known IS NOT FALSE AND outcome != 'answered') AS unanswered_runs,
    COUNTIF(looping) AS looping_runs,
    MAX(IF(looping, repeated_tool, NULL)) AS looping_tool
  FROM `each-run`
  WHERE parent_run_id IS NULL
  GROUP BY agent_version, is_judged, is_recent, COALESCE(user_hash, session_id)
),
facts AS (
  SELECT
    agent_version,
    COALESCE(user_hash, session_id) AS customer,
    'problems' AS measure,
    CAST(NULL AS STRING) AS tool,
    CAST(NULL AS STRING) AS score_name,
    rules,
    last_run_at AS started_at,
    IF(has_problem, 1.0, 0.0) AS value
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
    tool,
    score_name,
    rules,
    started_at >= @judged_since AS is_judged,
    started_at >= @window_since AS is_recent,
    MAX(started_at) AS latest_at,
    COUNT(*) AS facts_count,
    IF(measure = 'scores', AVG(value), MAX(value)) AS value
  FROM facts
  GROUP BY agent_version, measure, tool, score_name, rules, is_judged, is_recent, customer
  UNION ALL
  SELECT
    agent_version, 'answered', NULL, NULL, '', is_judged, is_recent, latest_at, known_runs,
    IF(unanswered_runs = 0, 1.0, 0.0)
  FROM of_runs
  WHERE known_runs > 0
  UNION ALL
  SELECT
    agent_version, 'looping', looping_tool, NULL, '', is_judged, is_recent, latest_at, run_count,
    IF(looping_runs > 0, 1.0, 0.0)
  FROM of_runs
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
