SELECT *
FROM `runs`
WHERE agent_version = @version AND (started_at > @since OR run_id > @after_run_id)
ORDER BY started_at, run_id
LIMIT @max_rows
