package store

import (
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"bridge/tests/must"
)

const space Space = "test"

func empty(t *testing.T) *DB {
	db := must.Get(open(t.TempDir()))
	t.Cleanup(func() { must.Do(db.Close()) })
	return db
}

func keys(db *DB) string { return fmt.Sprint(must.Get(space.Keys(db, ""))) }

func TestABadWriteFailsAlone(t *testing.T) {
	db := empty(t)
	db.Queue(space.Set("before", 1), nil)
	db.Queue(All(space.Set("half", 1), Exec("INSERT INTO nowhere VALUES (1)")), func() { t.Error("it was committed") })
	if db.Do(Exec("INSERT INTO nowhere VALUES (1)")) == nil {
		t.Error("Do took a bad write")
	}
	if must.Do(db.Do(space.Set("after", 1))); keys(db) != "[after before]" {
		t.Errorf("the keys are %s", keys(db))
	}
}

func TestWritesAreConfirmedInOrderAndOnlyOnceCommitted(t *testing.T) {
	db := empty(t)
	var confirmed []int
	for i := range 5 {
		db.Queue(space.Set(fmt.Sprint(i), 1), func() {
			if must.Get(space.Get(db, fmt.Sprint(i), new(int))) {
				confirmed = append(confirmed, i)
			}
		})
	}
	if must.Do(db.CatchUp()); fmt.Sprint(confirmed) != "[0 1 2 3 4]" {
		t.Errorf("confirmed were %v", confirmed)
	}
}

func TestBookkeepingKeepsItsOrderAndNeedsNoOtherWrite(t *testing.T) {
	db := empty(t)
	db.Soon(space.Set("last", "soon"))
	must.Do(db.Do(space.Set("last", "do")))
	if last := text(db, "SELECT value FROM kv"); last != `"do"` {
		t.Errorf("the last write is %s", last)
	}
	written := make(chan struct{})
	tell := sync.OnceFunc(func() { close(written) })
	db.Soon(func(*Tx) error {
		tell()
		return nil
	})
	<-written
}

// SQLite syncs only when it has added to its log.
func TestCatchingUpCostsNoSyncOfItsOwn(t *testing.T) {
	db := empty(t)
	logged := func() int64 {
		must.Do(db.CatchUp())
		return must.Get(os.Stat(db.path + "-wal")).Size()
	}
	before := logged()
	db.Soon(space.Set("key", 1))
	if first, second := logged(), logged(); first == before || second != first {
		t.Errorf("the log had %d, %d and %d bytes", before, first, second)
	}
}

func TestEveryCommitIsSyncedAndFlushesTheDriveOnMacOS(t *testing.T) {
	var flags string
	must.Do(empty(t).Do(func(tx *Tx) error {
		_, err := tx.Get("SELECT synchronous || ' ' || fullfsync FROM pragma_synchronous, pragma_fullfsync", nil, &flags)
		return err
	}))
	if flags != "2 1" {
		t.Errorf("synchronous and fullfsync are %s", flags)
	}
}

func TestNothingIsConfirmedUntilTheDiskWorksAgain(t *testing.T) {
	db := must.Get(OpenScratch(t.TempDir(), slog.New(slog.DiscardHandler)))
	defer func() { must.Do(db.Close()) }()
	synctest.Test(t, func(t *testing.T) {
		defer must.Get(db.Afresh())()
		var room, confirmed atomic.Int64
		room.Store(1)
		limit := func(tx *Tx) error { // a pragma takes effect when it is prepared
			_, err := tx.conn.ExecContext(t.Context(), fmt.Sprint("PRAGMA max_page_count = ", room.Load()))
			return err
		}
		db.Queue(All(limit, space.Set("large", make([]byte, 1<<20))), func() { confirmed.Add(1) })
		db.Queue(space.Set("behind", 1), func() { confirmed.Add(1) })
		if db.Do(space.Set("message", 1)) == nil || db.CatchUp() == nil {
			t.Error("a write overtook one that waits for the disk")
		}
		if time.Sleep(1500 * time.Millisecond); confirmed.Load() != 0 || keys(db.DB) != "[]" {
			t.Errorf("on a full disk %d writes were confirmed, and the keys are %s", confirmed.Load(), keys(db.DB))
		}
		room.Store(1 << 20)
		if time.Sleep(time.Second); confirmed.Load() != 2 || keys(db.DB) != "[behind large]" {
			t.Errorf("then %d writes were confirmed, and the keys are %s", confirmed.Load(), keys(db.DB))
		}
	})
}
