package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/usage"
	"bridge/host/store"
)

const (
	// maxTries is how often a run is begun before the owner is asked whether to go on.
	maxTries = 3
	// The budget and the usage reports count runs, so their figures stay for this long whatever the retention is.
	figuresKept = 90 * 24 * time.Hour
)

// Record is a run as it is stored.
type Record struct {
	ID                        int64
	Key, Profile              string
	Session, Model, Code      string
	Queued, Started, Finished time.Time
	UsedTool                  bool
	Usage                     agent.Usage
	Result                    json.RawMessage // nil while it runs, and after retention
	unpriced                  bool            // its cost is a guess
}

func records(db *store.DB, clauses string, args ...any) ([]Record, error) {
	const columns = `SELECT id, key, profile, session, model, code, queued, started, finished, used_tool,
		input, output, cache_read, cache_write, cost_usd, result FROM runs `
	return store.List(db, columns+clauses, args, func(r *Record) []any {
		u := &r.Usage
		return []any{&r.ID, &r.Key, &r.Profile, &r.Session, &r.Model, &r.Code, store.Time(&r.Queued), store.Time(&r.Started),
			store.Time(&r.Finished), &r.UsedTool, &u.Input, &u.Output, &u.CacheRead, &u.CacheWrite, &u.CostUSD, (*[]byte)(&r.Result)}
	})
}

// Of returns an event's runs, oldest first, with an estimate where one has no cost.
func Of(db *store.DB, event int64) ([]Record, error) {
	list, err := records(db, "WHERE event = ? ORDER BY id", event)
	for i := range list {
		list[i].unpriced = estimate(db, list[i].Model, &list[i].Usage)
	}
	return list, err
}

// open begins the run's record, unless an earlier daemon has.
func (u *run) open() {
	if u.id = u.past.open; u.id != 0 {
		return
	}
	u.id = u.ids.Next(0)
	state, _ := u.talk.snapshot(u.Runs)
	t := u.t
	u.DB.Soon(store.Exec("INSERT INTO runs (id, event, key, route, profile, lane, session, queued, started) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		u.id, t.Event, u.key, t.Route, t.Profile, t.Lane, state.Session, t.Queued.UnixMilli(), t.Started.UnixMilli()))
}

// noteSession stores whose transcript has the run's tokens, while it goes on and after a crash.
func (u *run) noteSession(session string) {
	u.DB.Soon(store.Exec("UPDATE runs SET session = ? WHERE id = ?", session, u.id))
}

// record ends the run's record. If its agent did not live to report any tokens, they are read from its transcript.
func (u *run) record(result *Result) {
	finished := u.t.Started.Add(time.Duration(result.Seconds * float64(time.Second)))
	if u.Site != nil && u.t.computer == "" && result.Usage == (agent.Usage{}) {
		u.readUse(result, u.t.Started, finished)
	}
	u.atListPrice(result.Model, &result.Usage)
	u.DB.Soon(closing(u.id, finished, *result))
	estimate(u.DB, result.Model, &result.Usage)
}

func closing(id int64, finished time.Time, result Result) store.Write {
	u := result.Usage
	return store.Exec(`UPDATE runs SET finished = ?, code = ?, result = ?, session = ?, model = ?,
		input = ?, output = ?, cache_read = ?, cache_write = ?, cost_usd = ? WHERE id = ?`,
		finished.UnixMilli(), result.Code, store.Encode(result), result.Session, result.Model,
		u.Input, u.Output, u.CacheRead, u.CacheWrite, u.CostUSD, id)
}

// past is what an earlier process left of a run.
type past struct {
	settled bool // it finished, or must not be repeated unasked
	result  Result
	open    int64  // its record, if it goes on at its Site
	asking  string // the request that it was waiting on
	session string // and the session in which it was
	held    bool   // its latest try met an outage
	cut     cutOff
}

func (r *Runs) earlier(event int64, key string) (p past) {
	tries, err := records(r.DB, "WHERE event = ? AND key = ? ORDER BY id", event, key)
	risky, aborted := err != nil, 0
	for _, try := range tries {
		if p.held = IsOutage(try.Code); p.held {
			p.cut.add(try.Session, try.Usage)
			risky, aborted = false, 0
			continue
		} else if try.Finished.IsZero() {
			return past{open: try.ID, cut: p.cut}
		} else if try.Code != codeAborted && json.Unmarshal(try.Result, &p.result) == nil {
			return past{settled: true, result: p.result}
		}
		aborted++
		risky, p.session = risky || try.UsedTool || aborted >= maxTries, cmp.Or(try.Session, p.session)
	}
	if r.Computers != nil && r.Computers.Begun(event) {
		risky = false // it has gone on there, however often the hub was restarted
	}
	if p.asking = r.openRequest(key); risky && p.asking == "" {
		return past{settled: true, result: Result{Code: CodeInterrupted, Started: true}, session: p.session}
	}
	return p
}

// closeAbandoned ends the runs that a crash left open, each at its last reply and with the tokens that it had used.
// A build goes on without the daemon.
func (r *Runs) closeAbandoned() error {
	open, err := records(r.DB, "INDEXED BY runs_open WHERE finished IS NULL AND profile != ?", agent.Build.Name)
	for _, o := range open {
		result := Result{Code: codeAborted, Session: o.Session}
		last := r.readUse(&result, o.Started, time.Now())
		r.DB.Queue(closing(o.ID, last, result), nil)
	}
	if len(open) > 0 {
		return r.DB.CatchUp()
	}
	return err
}

// readUse gives result its tokens and its model from the transcript, between two times, since other runs share its
// session. A transcript has no prices. last is the time of its last reply, or from if there was none.
func (r *Runs) readUse(result *Result, from, to time.Time) (last time.Time) {
	if result.Session == "" {
		return from
	}
	own := usage.Label{Span: usage.Span{From: from.UnixMilli(), To: to.UnixMilli()}}
	scan, err := r.Engine.Count(context.Background(), usage.Options{Since: from, Labels: map[string][]usage.Label{result.Session: {own}}})
	if err != nil {
		r.Log.Warn("cannot count the tokens of a run", "session", result.Session, "error", err)
		return from
	}
	used := scan.Labelled.Total
	result.Usage = agent.Usage{Input: used.Input, Output: used.Output, CacheRead: used.CacheRead, CacheWrite: used.CacheCreation}
	result.Model = cmp.Or(result.Model, scan.LabelledModel)
	return time.UnixMilli(max(own.From, scan.LastLabelled))
}

// Prune deletes the runs that were finished before a time, and returns how many rows it changed. Of a recent one only
// the answer goes.
func (r *Runs) Prune(ctx context.Context, before time.Time, needed []int64) (int, error) {
	sweep := store.Sweep{Change: "DELETE FROM runs", Table: "runs", Old: "finished < ?1", Unneeded: "event NOT IN needed"}
	deleted, err := r.DB.Sweep(ctx, sweep, slices.MinFunc([]time.Time{before, time.Now().Add(-figuresKept)}, time.Time.Compare), needed)
	sweep.Change, sweep.Old = "UPDATE runs SET result = NULL", "finished < ?1 AND result IS NOT NULL"
	emptied, again := r.DB.Sweep(ctx, sweep, before, needed)
	return deleted + emptied, errors.Join(err, again)
}
