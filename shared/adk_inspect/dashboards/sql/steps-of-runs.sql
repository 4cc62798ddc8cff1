SELECT *
FROM `steps`
WHERE run_id IN UNNEST(@run_ids)
ORDER BY run_id, seq
