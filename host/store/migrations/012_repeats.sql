-- A timer with a rule moves on to its next time when it fires. One that is paused does not fire.
ALTER TABLE timers ADD COLUMN every TEXT;
ALTER TABLE timers ADD COLUMN paused INTEGER NOT NULL DEFAULT 0;
