SELECT *
FROM (
  SELECT COUNT(*) AS run_count, COUNTIF(evicted) AS evicted_runs, MAX(ended_at) AS latest_run_at
  FROM `runs`
  WHERE app = @app AND started_at >= @since AND started_at < @until
    AND (@version IS NULL OR agent_version = @version)
) AS written
CROSS JOIN (
  SELECT SUM(dropped_runs) AS dropped_runs, SUM(hook_errors) AS hook_errors
  FROM `losses`
  WHERE app = @app AND reported_at >= @since AND reported_at < @until
    AND (@version IS NULL OR agent_version = @version)
) AS lost
