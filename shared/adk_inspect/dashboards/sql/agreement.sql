SELECT
  COUNTIF(finding IS NOT NULL AND cause NOT IN ('false_alarm', 'not_the_agent')) AS confirmed,
  COUNTIF(cause = 'false_alarm') AS false_alarms,
  COUNTIF(finding IS NULL AND cause NOT IN ('false_alarm', 'not_the_agent')) AS missed
FROM `each-verdict`
WHERE @version IS NULL OR agent_version = @version
