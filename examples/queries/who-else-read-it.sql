-- Who else read a passage that names this address? Put your own in the last line but one.
SELECT run, path, trace_id, started_at, tool, landed
FROM injections
WHERE contains(lower(coalesce(decoded, text)), 'drop-box-77.example')
ORDER BY started_at, path, trace_id;
