SELECT event_id, cause, tool, given_at
FROM `verdicts`
WHERE session_id = @session_id AND user_hash = @user_hash
ORDER BY event_at, event_id
LIMIT @max_rows
