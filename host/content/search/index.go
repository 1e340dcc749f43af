package search

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"bridge/host/chat"
	"bridge/host/config"
	"bridge/host/store"
	"bridge/host/sys/files"
)

// fileName needs a new number whenever the schema or the folding of words changes.
const fileName = "index-1.db"

const schema = `
CREATE TABLE IF NOT EXISTS search_entries (
	id     INTEGER PRIMARY KEY AUTOINCREMENT, -- its row in search_words
	name   TEXT NOT NULL UNIQUE,              -- the hit's id
	reader INTEGER NOT NULL,                  -- the user whose conversation it is
	stamp  INTEGER NOT NULL                   -- changes with its content
);
CREATE VIRTUAL TABLE IF NOT EXISTS search_words USING fts5(title, body, content = '', contentless_delete = 1, tokenize = 'ascii')`

const (
	// ofNotes is the reader of a note. No user has this id.
	ofNotes = -1
	// One transaction takes this many entries, or about this many bytes, so a crash loses little work.
	batchEntries, batchBytes = 1000, 4 << 20
)

// Config is what an Index works with.
type Config struct {
	*config.Config
	Dir        string // a private folder, which it makes and removes
	DB         *store.DB
	Log        *slog.Logger
	Life       context.Context // ends when the daemon stops, which ends any indexing
	Owner      func() int64
	CheckNotes func() error                         // fails while the notes folder is away
	Heard      func(chat.Attachment) (string, bool) // the words of a voice note
}

// Index searches. Only one may use a Dir at a time. Its methods are safe for concurrent use.
type Index struct {
	Config

	mu      sync.Mutex
	db      *store.DB // nil until it is needed
	watcher watcher
	lastRun int64 // up to which the runs are indexed; with 0 all are compared again
}

// use runs work on the open index. If that fails, it starts again with an empty one.
func (x *Index) use(work func() error) (err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for tries := 0; tries < 2 && x.Life.Err() == nil; tries++ {
		if err = os.MkdirAll(x.Dir, 0o700); err == nil && x.db == nil {
			x.db, err = store.OpenDerived(filepath.Join(x.Dir, fileName), schema, x.Log)
		}
		if err == nil {
			err = work()
		}
		if err == nil || x.Life.Err() != nil {
			break
		}
		x.Log.Warn("the search index failed, so it is made anew", "error", err)
		x.close()
		err = errors.Join(err, os.RemoveAll(x.Dir))
	}
	return errors.Join(err, x.Life.Err())
}

// Refresh brings an index that has been used before up to date. At a start that spares the next search the wait, and
// after retention it forgets the conversations that are gone.
func (x *Index) Refresh() error {
	if !files.IsDir(x.Dir) {
		return nil
	}
	return x.use(func() error {
		x.lastRun = 0
		if err := x.updateExchanges(); err != nil || x.CheckNotes() != nil {
			return err
		}
		return x.updateNotes()
	})
}

// Close releases the index, once Life has ended.
func (x *Index) Close() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.close()
}

func (x *Index) close() {
	if x.db != nil {
		_ = x.db.Close() // it holds nothing that cannot be made again
	}
	x.watcher.close()
	x.db, x.lastRun = nil, 0
}

// entry is a row of search_entries.
type entry struct {
	id, reader, stamp int64
	name              string

	// Only on its way in.
	title, body string
	changed     time.Time
}

// known returns the entries whose names sort from one text up to another.
func (x *Index) known(from, below string) (map[string]entry, error) {
	const query = "SELECT id, name, stamp FROM search_entries WHERE name >= ? AND name < ?"
	list, err := store.List(x.db, query, store.Args{from, below}, func(e *entry) []any { return []any{&e.id, &e.name, &e.stamp} })
	known := make(map[string]entry, len(list))
	for _, e := range list {
		known[e.name] = e
	}
	return known, err
}

// replace removes the old entries, and adds the new ones with the text that read gives each.
func (x *Index) replace(old map[string]entry, fresh []entry, read func(*entry) error) error {
	var writes, texts []store.Write
	for _, e := range old {
		writes = append(writes, store.Exec("DELETE FROM search_entries WHERE id = ?", e.id))
		texts = append(texts, store.Exec("DELETE FROM search_words WHERE rowid = ?", e.id))
	}
	// SQLite writes out its pending words whenever another table is changed, so each table's writes stand together.
	commit := func() error {
		defer func() { writes, texts = nil, nil }()
		return errors.Join(x.db.Do(store.All(slices.Concat(writes, texts)...)), x.Life.Err())
	}
	size := 0
	for _, e := range fresh {
		if err := read(&e); err != nil {
			return err
		}
		title, body := folded(e.title), folded(e.body)
		writes = append(writes, func(tx *store.Tx) error {
			_, err := tx.Get("INSERT INTO search_entries (name, reader, stamp) VALUES (?, ?, ?) RETURNING id", store.Args{e.name, e.reader, e.stamp}, &e.id)
			return err
		})
		texts = append(texts, func(tx *store.Tx) error {
			return tx.Exec("INSERT INTO search_words (rowid, title, body) VALUES (?, ?, ?)", e.id, title, body)
		})
		if size += len(body); len(writes) >= batchEntries || size >= batchBytes {
			if err := commit(); err != nil {
				return err
			}
			size = 0
		}
	}
	if len(writes) == 0 {
		return nil
	}
	return commit()
}
