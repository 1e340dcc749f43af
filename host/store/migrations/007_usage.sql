-- Usage reports and the budget read this alone, and so never a run's answer.
CREATE INDEX runs_spent ON runs (finished, started, session, route, cost_usd, input, output, cache_read, cache_write);
