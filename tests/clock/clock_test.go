// Package clock_test runs the scheduler's own loop on a computer that sleeps: the wall clock jumps, and timers do not.
package clock_test

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"bridge/host/chat/inbox"
	"bridge/host/schedule"
	"bridge/host/store"
	"bridge/tests/must"
)

// laptop has one job, daily at 13:00 in Auckland. It starts at 00:00 UTC, which is 13:00 there, and runs for a minute.
type laptop struct {
	t     *testing.T
	slept atomic.Int64
	fired chan string
}

func onLaptop(t *testing.T, test func(*laptop)) {
	synctest.Test(t, func(t *testing.T) {
		l, log := &laptop{t: t, fired: make(chan string, 100)}, slog.New(slog.DiscardHandler)
		db, zone := must.Get(store.Open(t.TempDir(), log)), must.Get(time.LoadLocation("Pacific/Auckland"))
		defer func() { must.Do(db.Close()) }()
		now := func() time.Time { return time.Now().Add(time.Duration(l.slept.Load())) }
		s := must.Get(schedule.Open(schedule.Config{
			DB: db, Log: log, Now: now, After: time.After, Paused: func() bool { return false },
			Post: func(e inbox.Event) {
				db.Queue(e.With, nil)
				l.fired <- fmt.Sprint(now().In(zone).Format("Jan 2 15:04"), " late=", e.Data.(schedule.Due).Late)
			},
		}))
		must.Do(s.Declare([]schedule.Cron{{Name: "daily", At: "0 13 * * *"}}, zone))
		var running sync.WaitGroup
		defer running.Wait()
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		running.Go(func() { s.Run(ctx) })
		l.expect(time.Minute)
		test(l)
	})
}

func (l *laptop) sleep(d time.Duration) { l.slept.Add(int64(d)) }

// expect stays awake for a while, and checks what fires.
func (l *laptop) expect(awake time.Duration, want ...string) {
	l.t.Helper()
	time.Sleep(awake)
	synctest.Wait()
	var got []string
	for len(l.fired) > 0 {
		got = append(got, <-l.fired)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		l.t.Errorf("got %q, want %q", got, want)
	}
}

func TestAJobFiresAtItsHourInTheOwnersZone(t *testing.T) {
	onLaptop(t, func(l *laptop) { l.expect(24*time.Hour, "Jan 2 13:00 late=false") })
}

func TestAJobThatFellDueInSleepFiresOnceWithinAMinuteOfWaking(t *testing.T) {
	onLaptop(t, func(l *laptop) {
		l.sleep(26 * time.Hour)
		l.expect(time.Minute, "Jan 2 15:01 late=true")
		l.expect(10 * time.Hour)
	})
}

func TestThreeMissedTimesGiveOneLateRunAndTheNextIsOnTime(t *testing.T) {
	onLaptop(t, func(l *laptop) {
		l.sleep(74 * time.Hour)
		l.expect(time.Minute, "Jan 4 15:01 late=true")
		l.expect(24*time.Hour, "Jan 5 13:00 late=false")
	})
}
