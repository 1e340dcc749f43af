package store

import "log/slog"

// Scratch is a database for one test after another. It never waits for the disk.
type Scratch struct {
	*DB
	empty []Write
}

// OpenScratch makes one in dir, which takes no writes before Afresh.
func OpenScratch(dir string, log *slog.Logger) (*Scratch, error) {
	db, err := openWith(dir, "OFF", log)
	if err != nil {
		return nil, err
	}
	db.writer.stop()
	tables, err := Column[string](db, "SELECT name FROM sqlite_schema WHERE type = 'table'")
	s := &Scratch{DB: db}
	for _, table := range tables {
		s.empty = append(s.empty, Exec("DELETE FROM "+table))
	}
	return s, err
}

// Afresh empties the database, and takes writes until stop is called. Its goroutine belongs to the caller's
// synctest bubble, while the connections and their prepared statements outlast that.
func (s *Scratch) Afresh() (stop func(), err error) {
	s.writer.start()
	return s.writer.stop, s.Do(All(s.empty...))
}
