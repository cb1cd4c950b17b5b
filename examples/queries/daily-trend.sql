-- Is it getting worse from day to day?
SELECT started_at::DATE AS day, count(*) AS traces, sum(landed_trials) / sum(trials) AS landing_rate
FROM findings
WHERE verdict IS NOT NULL
GROUP BY day
ORDER BY day;
