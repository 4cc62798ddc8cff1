-- What a backfill must not write again.
SELECT run_id, session_id, invocation_id, source, ended_at
FROM `runs`
WHERE app = @app AND started_at >= @since AND started_at < @until
  AND invocation_id IN UNNEST(@invocation_ids)
