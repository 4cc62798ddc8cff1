-- The commonest names and codes of the range, so that each can be checked once.
SELECT vocabulary, word
FROM (
  SELECT 'names' AS vocabulary, repeated_tool AS word FROM `runs`
  UNION ALL SELECT 'names', author FROM `steps`
  UNION ALL SELECT 'names', COALESCE(tool, transfer_to) FROM `steps`
  UNION ALL SELECT 'names', tool FROM `verdicts`
  UNION ALL
  SELECT 'names', REGEXP_REPLACE(entry, '^[^/]*/[^/]*/', '')
  FROM (SELECT findings FROM `runs` WHERE problems > 0) AS r
  CROSS JOIN UNNEST(SPLIT(findings, ' ')) AS entry
  UNION ALL SELECT 'codes', error_code FROM `steps`
)
WHERE word IS NOT NULL
GROUP BY vocabulary, word
ORDER BY COUNT(*) DESC, vocabulary, word
LIMIT @max_rows
