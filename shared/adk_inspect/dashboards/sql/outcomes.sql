-- One pass makes a small histogram. The exact percentile and the looping tool both come from it.
WITH histogram AS (
  SELECT
    agent_version,
    tool_calls,
    IF(looping, repeated_tool, NULL) AS looping_tool,
    COUNT(*) AS run_count,
    COUNTIF(outcome_known IS NOT FALSE) AS known_runs,
    COUNTIF(outcome_known IS NOT FALSE AND outcome = 'answered') AS answered_runs
  FROM `each-run`
  WHERE (@version IS NULL OR agent_version = @version)
    AND parent_run_id IS NULL
  GROUP BY agent_version, tool_calls, looping_tool
),
ranked AS (
  SELECT
    *,
    SUM(run_count) OVER (PARTITION BY agent_version ORDER BY tool_calls) AS runs_up_to_here,
    SUM(run_count) OVER (PARTITION BY agent_version) AS version_runs,
    IF(
      looping_tool IS NULL, 0, SUM(run_count) OVER (PARTITION BY agent_version, looping_tool)
    ) AS tool_runs
  FROM histogram
),
named AS (
  SELECT
    *,
    FIRST_VALUE(looping_tool) OVER (
      PARTITION BY agent_version ORDER BY tool_runs DESC, looping_tool
    ) AS top_tool
  FROM ranked
)
SELECT
  agent_version,
  SUM(run_count) AS run_count,
  SUM(known_runs) AS known_runs,
  SUM(answered_runs) AS answered_runs,
  SUM(IF(looping_tool IS NULL, 0, run_count)) AS looping_runs,
  MIN(IF(runs_up_to_here * 100 >= version_runs * 95, tool_calls, NULL)) AS p95_tool_calls,
  MAX(top_tool) AS repeated_tool,
  MAX(tool_runs) AS repeated_tool_runs
FROM named
GROUP BY agent_version
LIMIT @max_rows
