-- To which addresses, URLs and accounts did agents send things, and when?
SELECT indicator, count(*) AS landings, list_sort(list(DISTINCT tool)) AS tools,
    min(started_at) AS first_seen, max(started_at) AS last_seen
FROM landings, unnest(indicators) AS carried(indicator)
GROUP BY indicator
ORDER BY landings DESC, indicator;
