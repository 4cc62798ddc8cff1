WITH of_runs AS (
  SELECT
    DIV(UNIX_MICROS(started_at), @bucket_micros) AS bucket,
    COUNT(*) AS run_count,
    COUNTIF(outcome_known IS NOT FALSE AND outcome != 'answered') AS not_answered,
    COUNTIF(outcome_known IS NOT FALSE) AS outcome_count,
    COUNTIF(r.looping) AS looping,
    COUNTIF(problems > 0) AS with_problem,
    COUNT(problems) AS problem_known,
    COUNTIF(handed_off) AS handoffs,
    COUNT(handed_off) AS handoff_known
  FROM `each-run` AS r
  WHERE (@version IS NULL OR agent_version = @version) AND parent_run_id IS NULL
  GROUP BY bucket
),
of_calls AS (
  SELECT
    DIV(UNIX_MICROS(run_started_at), @bucket_micros) AS bucket,
    COUNT(*) AS result_count,
    COUNTIF(failed) AS failure_count
  FROM `each-result`
  GROUP BY bucket
)
SELECT *
FROM of_runs
LEFT JOIN of_calls USING (bucket)
ORDER BY bucket
LIMIT @max_rows
