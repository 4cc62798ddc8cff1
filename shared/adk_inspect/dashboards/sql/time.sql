-- A child run's time is already its parent's wait for a tool.
SELECT
  agent_version,
  COUNTIF(seq = 0) AS run_count,
  SUM(IF(waited_on = 'model', gap_ms, 0)) AS model_ms,
  SUM(IF(waited_on = 'model' AND seq = 0, gap_ms, 0)) AS first_model_ms,
  SUM(IF(waited_on = 'tool', gap_ms, 0)) AS tool_ms,
  MIN(run_started_at) AS first_run_at
FROM `steps`
WHERE app = @app AND run_started_at >= @since AND run_started_at < @until
  AND (@version IS NULL OR agent_version = @version)
  AND in_root_run
GROUP BY agent_version
HAVING COUNTIF(seq = 0) > 0
ORDER BY first_run_at DESC, agent_version
LIMIT @max_rows
