-- The conversations that one problem touched, the latest first. Without a user's hash, two runs
-- with one session id may be different customers'.
SELECT session_id, user_hash, MAX(invocation_id) AS invocation_id, MAX(started_at) AS last_seen
FROM (SELECT *, IF(user_hash IS NULL, invocation_id, '') AS apart FROM `each-problem`) AS p
WHERE problem = @problem
GROUP BY session_id, user_hash, apart
ORDER BY last_seen DESC
LIMIT @max_rows
