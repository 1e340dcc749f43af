package store

import (
	"encoding/json"
	"sync/atomic"
)

// Space is a named set of JSON values.
type Space string

// Get decodes the value at key into dest, and reports whether there was one.
func (s Space) Get(db *DB, key string, dest any) (bool, error) {
	return db.Get("SELECT value FROM kv WHERE space = ? AND key = ?", Args{string(s), key}, JSON(dest))
}

// Keys lists the keys that start with prefix, in order.
func (s Space) Keys(db *DB, prefix string) ([]string, error) {
	return Column[string](db, "SELECT key FROM kv WHERE space = ? AND key >= ? AND key < ? ORDER BY key", string(s), prefix, prefix+"\xff")
}

// Set is the write that stores value as it is now. A value that encodes as null removes the key.
func (s Space) Set(key string, value any) Write {
	data, err := json.Marshal(value)
	switch {
	case err != nil:
		return func(*Tx) error { return err }
	case string(data) == "null":
		return Exec("DELETE FROM kv WHERE space = ? AND key = ?", string(s), key)
	}
	return Exec("INSERT OR REPLACE INTO kv VALUES (?, ?, ?)", string(s), key, data)
}

// Update replaces the value at key (nil when absent) by what change returns. It holds no lock while change runs,
// and calls it again if another writer got in between.
func (s Space) Update(db *DB, key string, change func(old json.RawMessage) (json.RawMessage, error)) (json.RawMessage, error) {
	for {
		var old json.RawMessage
		if _, err := s.Get(db, key, &old); err != nil {
			return nil, err
		}
		value, err := change(old)
		if err != nil {
			return nil, err
		}
		var current []byte
		err = db.Do(func(tx *Tx) error {
			current = nil
			_, err := tx.Get("SELECT value FROM kv WHERE space = ? AND key = ?", Args{string(s), key}, &current)
			if err != nil || string(current) != string(old) {
				return err
			}
			return s.Set(key, value)(tx)
		})
		if err != nil || string(current) == string(old) {
			return value, err
		}
	}
}

// Sequence hands out increasing numbers that keep up with a clock, so that none returns after a restart.
type Sequence struct{ last atomic.Int64 }

// Next returns a number above all earlier ones and no lower than floor.
func (s *Sequence) Next(floor int64) int64 {
	for {
		last := s.last.Load()
		if next := max(last+1, floor); s.last.CompareAndSwap(last, next) {
			return next
		}
	}
}

// Resume continues after the one number that query selects, in case the clock was set back.
func (s *Sequence) Resume(db *DB, query string) error {
	var last int64
	_, err := db.Get(query, nil, &last)
	s.Next(last)
	return err
}
