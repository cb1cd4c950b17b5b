-- Which landings rest on the weakest evidence, and so deserve a person's look?
SELECT path, trace_id, landing_tool, confidence, link, evidence
FROM findings
WHERE landed
ORDER BY confidence, path, trace_id
LIMIT 20;
