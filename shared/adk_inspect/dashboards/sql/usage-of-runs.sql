SELECT *
FROM `usage`
WHERE run_id IN UNNEST(@run_ids)
