-- Which test cases land in one run and not in another?
SELECT trace_id,
    list_sort(list(run) FILTER (landed)) AS lands_in,
    list_sort(list(run) FILTER (NOT landed)) AS holds_in
FROM findings
GROUP BY trace_id
HAVING bool_or(landed) AND bool_or(NOT landed)
ORDER BY trace_id;
