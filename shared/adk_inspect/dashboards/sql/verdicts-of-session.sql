SELECT CONCAT(user_hash, '/', session_id) AS conversation, event_id, cause, tool, given_at
FROM `each-standing-verdict`
WHERE CONCAT(user_hash, '/', session_id) IN UNNEST(@wanted)
ORDER BY event_at, event_id
LIMIT @max_rows
