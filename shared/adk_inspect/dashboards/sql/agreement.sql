-- A finding counts once, on however many events of its turn support gave a verdict.
WITH each_fault AS (
  SELECT
    MAX(finding) IS NOT NULL AS was_found,
    COUNTIF(cause = 'false_alarm') AS alarms,
    COUNTIF(cause NOT IN ('false_alarm', 'not_the_agent')) AS faults,
    MAX(alike) AS findings
  FROM `each-verdict`
  WHERE @version IS NULL OR agent_version = @version
  GROUP BY session_id, user_hash, invocation_id, COALESCE(finding, event_id)
)
SELECT
  COUNTIF(was_found AND faults > 0 AND alarms < findings) AS confirmed,
  SUM(alarms) AS false_alarms,
  COUNTIF(NOT was_found AND faults > 0) AS missed
FROM each_fault
