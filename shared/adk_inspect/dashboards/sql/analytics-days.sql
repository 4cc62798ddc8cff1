SELECT DISTINCT TIMESTAMP_TRUNC(timestamp, DAY) AS day_start
FROM `agent_events`
WHERE timestamp >= @since AND timestamp < @until
ORDER BY day_start
