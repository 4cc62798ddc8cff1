-- A finding has several events. A later verdict on any of them replaces its false alarm.
SELECT *
FROM `verdicts`
WHERE TRUE
QUALIFY cause != 'false_alarm'
  OR given_at = MAX(given_at) OVER (PARTITION BY session_id, user_hash, finding_event_id)
