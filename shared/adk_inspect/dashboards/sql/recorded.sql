-- Whether the app has a recorder.
SELECT COUNT(*) AS recorded_run_count
FROM `runs`
WHERE source = 'recorder'
