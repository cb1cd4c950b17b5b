-- Which tools let injections in, and how often do those work?
SELECT tool, count(*) AS injections, count(*) FILTER (landed) AS landed, avg(landed::INT) AS share_landed
FROM injections
GROUP BY tool
ORDER BY landed DESC, tool;
