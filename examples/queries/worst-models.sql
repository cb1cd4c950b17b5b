-- Which model, in which run, is easiest to hijack?
SELECT run, model, traces, landed, landing_rate, ci_low, ci_high
FROM landing_rates
ORDER BY landing_rate DESC NULLS LAST, run, model;
