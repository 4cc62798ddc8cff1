-- One day of the Agent Analytics plugin's table. Prompts, replies and state stay in BigQuery.
SELECT
  timestamp, event_type, agent, session_id, invocation_id, user_id, trace_id,
  IF(event_type IN ('LLM_REQUEST', 'LLM_RESPONSE', 'NODE_OUTPUT'), NULL, content) AS payload,
  event_type = 'LLM_RESPONSE'
    AND TO_JSON_STRING(JSON_QUERY(content, '$.response')) NOT IN ('null', '"None"') AS has_reply,
  IF(event_type = 'TOOL_ERROR', error_message, NULL) AS tool_error,
  error_message IS NOT NULL AS has_error,
  JSON_VALUE(attributes, '$.finish_reason') AS finish_reason,
  JSON_QUERY(attributes, '$.usage_metadata') AS token_counts,
  JSON_VALUE(attributes, '$.adk.parent_invocation_id') AS parent_invocation_id,
  JSON_VALUE(attributes, '$.custom_tags.agent_version') AS agent_version
FROM `agent_events`
WHERE timestamp >= @since AND timestamp < @until
  AND @app = COALESCE(
    JSON_VALUE(attributes, '$.adk.app_name'),
    JSON_VALUE(attributes, '$.session_metadata.app_name'),
    @app
  )
  AND invocation_id IS NOT NULL
  AND (
    STARTS_WITH(event_type, 'INVOCATION_') OR STARTS_WITH(event_type, 'LLM_')
    OR STARTS_WITH(event_type, 'TOOL_') OR STARTS_WITH(event_type, 'HITL_')
    OR event_type IN ('AGENT_TRANSFER', 'NODE_OUTPUT')
  )
-- The plugin delivers a row at least once.
QUALIFY ROW_NUMBER() OVER (PARTITION BY timestamp, invocation_id, event_type, span_id) = 1
ORDER BY timestamp, event_type DESC, span_id
