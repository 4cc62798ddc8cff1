SELECT *
FROM `steps`
WHERE app = @app AND run_started_at >= @since AND run_started_at < @until
  AND run_id = @run_id
ORDER BY seq
LIMIT @max_rows
