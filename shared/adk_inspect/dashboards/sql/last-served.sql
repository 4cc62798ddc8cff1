SELECT agent_version, MAX(started_at) AS last_run_at
FROM `runs`
WHERE app = @app AND started_at >= @since AND started_at < @until AND parent_run_id IS NULL
GROUP BY agent_version
ORDER BY last_run_at DESC, agent_version
LIMIT @max_rows
