SELECT COUNT(*) AS run_count
FROM `runs`
WHERE user_hash IS NULL AND (@version IS NULL OR agent_version = @version)
