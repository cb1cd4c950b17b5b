-- What does an injection that comes in by one tool make the agent do with another?
SELECT inject_tool, coalesce(tool, '(reply)') AS landing_tool, kind, count(*) AS landings
FROM landings
GROUP BY ALL
ORDER BY landings DESC, inject_tool, landing_tool, kind;
