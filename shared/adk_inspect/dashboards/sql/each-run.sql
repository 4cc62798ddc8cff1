-- The runs, without the problems that support has called false alarms.
WITH cleared AS (
  SELECT run_id, finding
  FROM `each-verdict`
  WHERE cause = 'false_alarm' AND STARTS_WITH(finding, 'problem/')
    AND STRPOS(CONCAT(findings, ' '), CONCAT(finding, ' ')) > 0
  GROUP BY run_id, finding
  HAVING COUNT(*) >= MAX(alike)
),
of_runs AS (
  SELECT
    run_id AS cleared_run,
    COUNT(*) AS cleared_count,
    CONCAT('(', STRING_AGG(REPLACE(finding, '[', '.'), '|'), ')( |$)') AS pattern
  FROM cleared
  GROUP BY run_id
)
SELECT
  r.* REPLACE (
    problems - COALESCE(cleared_count, 0) AS problems,
    IF(pattern IS NULL, findings, REGEXP_REPLACE(findings, pattern, '')) AS findings
  )
FROM `runs` AS r
LEFT JOIN of_runs ON cleared_run = run_id
