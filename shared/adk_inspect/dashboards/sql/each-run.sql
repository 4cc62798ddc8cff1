-- The runs, without the problems that support has called false alarms, and without the findings
-- that a later turn has mended.
WITH gone AS (
  SELECT run_id, finding, CAST(NULL AS STRING) AS became
  FROM `each-verdict`
  WHERE cause = 'false_alarm' AND STARTS_WITH(finding, 'problem/')
    AND STRPOS(CONCAT(findings, ' '), CONCAT(finding, ' ')) > 0
  GROUP BY run_id, finding
  HAVING COUNT(*) >= MAX(alike)
  UNION ALL
  SELECT run_id, finding, became
  FROM `mends` AS m
  JOIN (SELECT * FROM `runs` WHERE findings != '' AND source = 'recorder') AS r
    ON r.session_id = m.session_id AND r.invocation_id = m.invocation_id
  WHERE STRPOS(CONCAT(findings, ' '), CONCAT(finding, ' ')) > 0
),
of_runs AS (
  SELECT
    run_id AS cleared_run,
    COUNT(DISTINCT IF(STARTS_WITH(finding, 'problem/'), finding, NULL)) AS cleared_count,
    CONCAT('(', STRING_AGG(REPLACE(finding, '[', '.'), '|'), ')( |$)') AS pattern,
    COALESCE(CONCAT(STRING_AGG(became, ' '), ' '), '') AS added
  FROM gone
  GROUP BY run_id
)
SELECT
  r.* REPLACE (
    problems - COALESCE(cleared_count, 0) AS problems,
    IF(pattern IS NULL, findings, CONCAT(added, REGEXP_REPLACE(findings, pattern, ''))) AS findings
  ),
  max_repeat >= @loop_repeats AND (
    pattern IS NULL
    OR STRPOS(pattern, '/loop/') = 0
    OR STRPOS(REGEXP_REPLACE(findings, pattern, ''), '/loop/') > 0
  ) AS looping
FROM `runs` AS r
LEFT JOIN of_runs ON cleared_run = run_id
