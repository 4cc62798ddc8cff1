-- What a backfill has written already, or a recorder.
SELECT *
FROM `runs`
WHERE invocation_id IN UNNEST(@invocation_ids) OR session_id IN UNNEST(@session_ids)
