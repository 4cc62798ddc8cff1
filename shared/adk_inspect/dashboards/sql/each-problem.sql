-- A row for each time that a run had a problem: by the rules, by a tool's failure, or by a verdict.
WITH found AS (
  SELECT
    run_id, agent_version, started_at, session_id, user_hash, invocation_id,
    SPLIT(entry, '/')[SAFE_OFFSET(1)] AS finding,
    NULLIF(REGEXP_REPLACE(entry, '^[^/]*/[^/]*/', ''), '') AS tool,
    CAST(NULL AS STRING) AS reason,
    CAST(NULL AS STRING) AS reason_hash
  FROM (SELECT * FROM `each-run` WHERE problems > 0 AND parent_run_id IS NULL) AS r
  CROSS JOIN UNNEST(SPLIT(findings, ' ')) AS entry
  WHERE STARTS_WITH(entry, 'problem/')
  UNION ALL
  SELECT
    r.run_id, r.agent_version, r.started_at, r.session_id, r.user_hash,
    COALESCE(r.root_invocation_id, r.invocation_id), 'tool_failed', s.tool,
    IF(s.reason IN UNNEST(@reasons), s.reason, NULL),
    IF(REGEXP_CONTAINS(s.reason_hash, '^[0-9a-f]{12}$'), s.reason_hash, NULL)
  FROM `runs` AS r
  JOIN (SELECT * FROM `each-result` WHERE failed) AS s ON s.run_id = r.run_id
  UNION ALL
  SELECT
    run_id, agent_version, started_at, session_id, user_hash, invocation_id, cause, tool, NULL, NULL
  FROM `each-verdict`
),
named AS (
  SELECT
    *
    -- with @readable_names
    REPLACE (IF(tool IS NULL OR tool IN UNNEST(@readable_names), tool, '[unknown]') AS tool)
    -- end
  FROM found
  WHERE finding IN UNNEST(@problem_kinds) AND (@version IS NULL OR agent_version = @version)
)
SELECT
  *,
  COALESCE(user_hash, session_id) AS customer,
  CONCAT(COALESCE(user_hash, ''), '/', session_id) AS conversation,
  CONCAT(
    finding, ':', COALESCE(tool, ''), ':', COALESCE(reason, ''), ':', COALESCE(reason_hash, '')
  ) AS problem
FROM named
