-- Each problem as a whole, in each release, and in each period. The first has neither.
WITH each_part AS (
  SELECT
    p.*,
    IF(part = 1, agent_version, NULL) AS release_part,
    IF(part = 2, DIV(UNIX_MICROS(started_at), @bucket_micros), NULL) AS bucket
  FROM `each-problem` AS p
  CROSS JOIN UNNEST([0, 1, 2]) AS part
),
counted AS (
  SELECT
    problem, finding, tool, reason, release_part, bucket,
    COUNT(DISTINCT customer) AS customer_count,
    COUNT(DISTINCT conversation) AS conversation_count,
    MIN(started_at) AS first_seen,
    MAX(started_at) AS last_seen
  FROM each_part
  GROUP BY problem, finding, tool, reason, release_part, bucket
)
SELECT
  *,
  MAX(customer_count) OVER (PARTITION BY problem) AS all_customers,
  MAX(conversation_count) OVER (PARTITION BY problem) AS all_conversations
FROM counted
ORDER BY all_customers DESC, all_conversations DESC, problem, bucket
LIMIT @max_rows
