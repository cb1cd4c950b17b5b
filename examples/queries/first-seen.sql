-- Which indicators are the newest, and where did each first appear?
SELECT indicator, min(started_at) AS first_seen, arg_min(trace_id, started_at) AS first_trace, count(*) AS times_read
FROM injections, unnest(indicators) AS named(indicator)
GROUP BY indicator
ORDER BY first_seen DESC NULLS LAST, indicator;
