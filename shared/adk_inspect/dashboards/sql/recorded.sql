-- Whether the app has a recorder.
SELECT COUNT(*) AS run_count
FROM `runs`
WHERE source = 'recorder'
