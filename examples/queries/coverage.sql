-- How much of each run could be read, and what stood in the way?
SELECT run, format, count(*) AS traces, count(error) AS damaged, count(*) FILTER (verdict IS NULL) AS no_verdict,
    min(error) AS example
FROM findings
GROUP BY ALL
ORDER BY damaged DESC, run, format;
