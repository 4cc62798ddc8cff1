-- The runs that pass the filters. `matched` is null for a run whose row is too old to tell.
SELECT
  *,
  (@finding_pattern IS NULL OR REGEXP_CONTAINS(findings, COALESCE(@finding_pattern, '')))
    AND (@handed_off IS NULL OR handed_off = @handed_off)
    -- with @problem
    AND (
      run_id IN (SELECT run_id FROM `each-problem` WHERE problem = @problem)
      OR IF(@is_finding AND findings IS NULL, NULL, FALSE)
    )
    -- end
    AS matched
FROM `each-run`
WHERE (@version IS NULL OR agent_version = @version)
  AND (@include_children OR parent_run_id IS NULL)
  AND (@run_id IS NULL OR run_id = @run_id)
  AND (@parent_run_id IS NULL OR parent_run_id = @parent_run_id)
  AND (@invocation_id IS NULL OR invocation_id = @invocation_id)
  AND (@trace_id IS NULL OR STARTS_WITH(trace_id, @trace_id))
  AND (@session_id IS NULL OR session_id = @session_id)
  AND (@user_hash IS NULL OR user_hash = @user_hash)
  AND (@outcome IS NULL OR (outcome = @outcome AND outcome_known IS NOT FALSE))
  AND (@repeated_tool IS NULL OR repeated_tool = @repeated_tool)
  AND (@answered IS NULL OR (outcome_known IS NOT FALSE AND (outcome = 'answered') = @answered))
  AND (@looping IS NULL OR looping = @looping)
  AND (@evicted IS NULL OR evicted = @evicted)
  AND (@min_tool_calls IS NULL OR tool_calls >= @min_tool_calls)
  AND (@max_tool_calls IS NULL OR tool_calls <= @max_tool_calls)
  AND (@min_answer_ms IS NULL OR ROUND(answer_ms) >= @min_answer_ms)
  -- with @model
  AND run_id IN (SELECT run_id FROM `each-usage` WHERE model = @model)
  -- end
  -- with @score_name
  AND run_id IN (
    SELECT run_id
    FROM `each-score`
    WHERE name = LOWER(@score_name) AND (@max_score IS NULL OR value <= @max_score)
  )
  -- end
  -- with @by_step
  AND run_id IN (
    SELECT run_id
    FROM `steps`
    WHERE (@previous_tool IS NULL OR previous_tool = @previous_tool)
      AND (@tool IS NULL OR (kind = 'tool_call' AND tool = @tool))
      AND (@transfer_from IS NULL OR (kind = 'transfer' AND author = @transfer_from))
      AND (@transfer_to IS NULL OR transfer_to = @transfer_to)
      AND (@error_code IS NULL OR error_code = @error_code)
      AND (
        @failed_tool IS NULL
        OR (error_code IS NOT NULL AND COALESCE(tool, '[none]') = @failed_tool)
        OR (error_code IS NOT NULL AND tool IS NOT NULL AND @failed_tool = '[any]')
      )
      AND (@slow_tool IS NULL OR (kind = 'tool_result' AND tool = @slow_tool))
      AND (
        @min_tool_ms IS NULL
        OR IF(duration_ms < 100, ROUND(duration_ms, 1), ROUND(duration_ms)) >= @min_tool_ms
      )
  )
  -- end
