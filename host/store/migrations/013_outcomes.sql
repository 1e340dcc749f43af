-- Why a message's last run gave no answer, also if it never started.
ALTER TABLE inbox ADD COLUMN outcome TEXT NOT NULL DEFAULT '';
