package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"bridge/host/sys/wake"

	sqlite3 "modernc.org/sqlite/lib"
)

type pending struct {
	write   Write
	done    func(error)
	patient bool
}

// writer commits whatever has queued up in one transaction, so a burst costs few disk syncs.
type writer struct {
	pool    *sql.DB
	tx      Tx
	log     *slog.Logger
	watch   func(error) error
	wake    wake.Signal
	stopped chan struct{}

	mu     sync.Mutex
	queue  []pending
	closed bool
}

var errClosed = errors.New("the database is closed")

func newWriter(path, synchronous string, log *slog.Logger, watch func(error) error) (*writer, error) {
	// On macOS a sync without fullfsync stops at the drive's cache. Other systems ignore it.
	pool, err := sql.Open("sqlite", source(path)+"&_pragma=auto_vacuum(incremental)&_pragma=fullfsync(1)"+
		"&_pragma=journal_mode(WAL)&_pragma=journal_size_limit(8388608)&_pragma=synchronous("+synchronous+")")
	if err != nil {
		return nil, err
	}
	pool.SetMaxIdleConns(0)
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	w := &writer{pool: pool, tx: Tx{conn: conn, stmts: map[string]*sql.Stmt{}}, log: log, watch: watch}
	w.start()
	return w, nil
}

func (w *writer) start() {
	w.wake, w.stopped, w.closed = wake.New(), make(chan struct{}), false
	go w.run()
}

func (w *writer) add(p pending) {
	w.hold(p)
	w.wake.Send()
}

func (w *writer) hold(p pending) {
	w.mu.Lock()
	closed := w.closed
	if !closed {
		w.queue = append(w.queue, p)
	}
	w.mu.Unlock()
	if closed {
		p.done(errClosed)
	}
}

func (w *writer) run() {
	defer close(w.stopped)
	var stuck []pending
	for closed := false; !closed; {
		var retry <-chan time.Time
		if len(stuck) > 0 {
			retry = time.After(time.Second)
		}
		select {
		case <-w.wake:
		case <-retry:
		}
		w.mu.Lock()
		batch := append(stuck, w.queue...)
		w.queue, closed = nil, w.closed
		w.mu.Unlock()
		stuck = w.flush(batch)
	}
}

// flush commits the batch, and returns the writes that must wait for the disk.
func (w *writer) flush(batch []pending) (stuck []pending) {
	if len(batch) == 0 || w.commit(batch) == nil {
		return nil
	}
	// One at a time, so that a bad write fails alone. Nothing may overtake one that is stuck.
	var err error
	for i, p := range batch {
		if len(stuck) == 0 {
			err = w.commit(batch[i : i+1])
		}
		if p.patient && diskTrouble(err) {
			stuck = append(stuck, p)
		} else if err != nil {
			p.done(err)
		}
	}
	return stuck
}

func diskTrouble(err error) bool {
	code := errorCode(err)
	return code == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_IOERR || code == sqlite3.SQLITE_BUSY
}

// commit reports success to each write once all of them are on disk.
func (w *writer) commit(batch []pending) error {
	err := w.tx.Exec("BEGIN IMMEDIATE")
	for i := 0; err == nil && i < len(batch); i++ {
		err = batch[i].write(&w.tx)
	}
	if err == nil {
		err = w.tx.Exec("COMMIT") // which syncs only if something was written
	}
	if err != nil {
		_ = w.tx.Exec("ROLLBACK") // SQLite may have rolled back already
		return fmt.Errorf("writing the database: %w", w.watch(err))
	}
	for _, p := range batch {
		p.done(nil)
	}
	return nil
}

// stop commits what is queued, and takes no more.
func (w *writer) stop() {
	w.mu.Lock()
	was := w.closed
	w.closed = true
	w.mu.Unlock()
	if !was {
		w.wake.Send()
		<-w.stopped
	}
}

func (w *writer) close() (err error) {
	w.stop()
	for _, stmt := range w.tx.stmts {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, w.tx.conn.Close(), w.pool.Close())
}
