-- A timer with a rule moves on to its next time when it fires.
ALTER TABLE timers ADD COLUMN every TEXT;
