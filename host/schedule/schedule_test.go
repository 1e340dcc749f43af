package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"bridge/host/chat/inbox"
	"bridge/host/store"
	"bridge/tests/must"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a Scheduler whose clock and steps the test makes.
type rig struct {
	*Scheduler
	t      *testing.T
	clock  time.Time
	paused bool
	posted []string
}

func newRig(t *testing.T) *rig {
	log := slog.New(slog.DiscardHandler)
	db, err := store.Open(t.TempDir(), log)
	must.Do(err)
	t.Cleanup(func() { must.Do(db.Close()) })
	r := &rig{t: t, clock: time.Date(2030, 1, 7, 9, 0, 0, 0, time.UTC)}
	r.Scheduler = &Scheduler{Config: Config{
		DB: db, Log: log, Now: func() time.Time { return r.clock }, Paused: func() bool { return r.paused },
		Post: func(e inbox.Event) {
			due := e.Data.(Due)
			r.posted = append(r.posted, due.Name+map[bool]string{true: "(late)"}[due.Late])
			db.Queue(e.With, nil)
		},
	}}
	r.restart(0)
	return r
}

func (r *rig) restart(downtime time.Duration) {
	must.Do(r.DB.CatchUp())
	r.clock = r.clock.Add(downtime)
	var err error
	r.Scheduler, err = Open(r.Config)
	must.Do(err)
}

func (r *rig) set(name string, after time.Duration, always bool) {
	must.Do(r.Set(Timer{ID: name, Key: fmt.Sprint(name, after), Handler: name, At: r.clock.Add(after), Always: always}))
}

func (r *rig) declare(zone *time.Location, crons ...Cron) { must.Do(r.Declare(crons, zone)) }

// expect moves the clock and checks what fires.
func (r *rig) expect(after time.Duration, want string) {
	r.t.Helper()
	r.clock, r.posted = r.clock.Add(after), nil
	for wait, pending := r.fire(); pending && wait <= 0; {
		wait, pending = r.fire()
	}
	if got := strings.Join(r.posted, " "); got != want {
		r.t.Errorf("at %v fired %.200q, want %.200q", r.clock, got, want)
	}
}

var daily = Cron{Name: "daily", At: "0 13 * * *"}

func TestTimersFireOnceAndInOrder(t *testing.T) {
	r := newRig(t)
	r.set("b", 2*time.Second, false)
	r.set("a", time.Second, false)
	r.set("slept", time.Hour, false)
	r.set("down", 48*time.Hour, false)
	r.expect(0, "")
	r.expect(2*time.Second, "a b")
	r.expect(10*time.Hour, "slept(late)")
	r.restart(38 * time.Hour)
	r.expect(0, "down(late)")
	r.restart(0)
	r.expect(time.Hour, "")
}

func TestATimerIsReplacedOrCancelledByItsID(t *testing.T) {
	r := newRig(t)
	r.set("moved", time.Second, false)
	r.set("moved", time.Minute, false)
	r.set("cancelled", time.Second, false)
	for _, want := range []bool{true, false} {
		if found, err := r.Cancel("cancelled"); found != want || err != nil {
			t.Errorf("Cancel gave %v, %v", found, err)
		}
	}
	r.expect(time.Second, "")
	r.set("moved", time.Minute, false) // the same key, as after a crash, keeps the first time
	r.expect(59*time.Second, "moved")
}

func TestAPauseHoldsTimersAndSkipsSchedules(t *testing.T) {
	r := newRig(t)
	r.declare(time.UTC, daily)
	r.set("held", time.Hour, false)
	r.set("reminder", 4*time.Hour, true)
	r.paused = true
	r.expect(4*time.Hour, "reminder")
	r.paused = false
	r.expect(time.Minute, "held(late)")
	r.declare(time.UTC, Cron{Name: "daily", At: daily.At, Always: true})
	r.paused = true
	r.expect(24*time.Hour-time.Minute, "daily")
}

func TestMissedTimesAreCaughtUpOnce(t *testing.T) {
	r := newRig(t)
	r.declare(time.UTC, daily)
	r.expect(4*time.Hour, "daily")
	r.expect(73*time.Hour, "daily(late)")
	r.restart(72 * time.Hour)
	r.expect(0, "") // not until it is declared
	r.declare(time.UTC, daily)
	r.expect(0, "daily(late)")
	r.restart(0)
	r.declare(time.UTC, daily)
	r.expect(0, "")
	r.expect(23*time.Hour, "daily")
}

func TestAReloadNeitherLosesNorRefires(t *testing.T) {
	r := newRig(t)
	r.declare(time.UTC, daily)
	r.clock = r.clock.Add(4 * time.Hour)
	r.declare(time.UTC, daily)
	r.expect(0, "daily")
	r.declare(time.UTC, daily)
	r.expect(0, "")
	r.declare(time.UTC)
	r.restart(48 * time.Hour)
	r.declare(time.UTC, daily)
	r.expect(0, "")
}

func TestAChangedZoneTakesEffectFromNow(t *testing.T) {
	r := newRig(t)
	r.declare(time.UTC, daily)
	r.expect(3*time.Hour, "")
	r.declare(zoneOf(t, "Europe/Helsinki"), daily) // 13:00 has passed there
	r.expect(time.Hour, "")
	r.expect(22*time.Hour, "daily")
}

func TestAClockThatIsSetBack(t *testing.T) {
	r := newRig(t)
	r.declare(time.UTC, daily)
	r.expect(4*time.Hour, "daily")
	r.expect(-time.Hour, "")
	r.expect(time.Hour, "")
	r.expect(-1001*time.Hour, "")
	r.expect(17*time.Hour, "daily")
}

func TestItWakesOnlyToWatchTheClock(t *testing.T) {
	r := newRig(t)
	if _, pending := r.fire(); pending || r.Pending() {
		t.Error("it would wake with nothing set")
	}
	r.set("far", 1000*time.Hour, false)
	if wait, _ := r.fire(); wait != clockCheck || !r.Pending() {
		t.Errorf("it waits %v for a far timer", wait)
	}
}

func TestRunNoticesAnEarlierTimer(t *testing.T) {
	r := newRig(t)
	waits := make(chan time.Duration, 10)
	r.After = func(d time.Duration) <-chan time.Time { waits <- d; return nil }
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() { r.Run(ctx); close(ended) }()
	for _, after := range []time.Duration{20 * time.Second, time.Second} {
		r.set(after.String(), after, false)
		for <-waits != after {
		}
	}
	stop()
	<-ended
}

func TestManyTimersAreListedAndFired(t *testing.T) {
	r := newRig(t)
	var names []string
	for i := range 3 * fireBatch {
		names = append(names, fmt.Sprint("t", i))
		r.set(names[i], time.Second, false)
	}
	if page, err := r.Timers(Filter{Offset: 5, Limit: 2}); err != nil || page.Total != len(names) || page.Timers[1].ID != "t6" {
		t.Errorf("the page is %v, %v", page, err)
	}
	r.expect(time.Second, strings.Join(names, " "))
}

func TestTheNumberOfTimersIsLimited(t *testing.T) {
	r := newRig(t)
	must.Do(r.DB.Do(store.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO timers (id, key, handler, chat, thread, due, always, data, sender) SELECT i, i, '', 0, 0, i, 0, NULL, 1 FROM n`, maxTimers)))
	if err := r.Set(Timer{ID: "more"}); !errors.Is(err, ErrFull) {
		t.Errorf("got %v", err)
	}
	_, err := r.Cancel("1")
	must.Do(errors.Join(err, r.Set(Timer{ID: "more"})))
}
