package runs

import (
	"cmp"
	"context"
	"os"
	"runtime/debug"
	"time"

	"bridge/host/agent"
	"bridge/host/store"
	"bridge/host/usage"
)

// closeAbandoned ends the runs that a crash left open, each at its last reply and with the tokens that it had used.
func (r *Runs) closeAbandoned() error {
	type run struct {
		id, started int64
		session     string
	}
	var open []run
	err := r.DB.Each("SELECT id, started, session FROM runs INDEXED BY runs_open WHERE finished IS NULL", nil,
		func(scan func(...any) error) error {
			var o run
			err := scan(&o.id, &o.started, &o.session)
			open = append(open, o)
			return err
		})
	if err != nil || len(open) == 0 {
		return err
	}
	var writes []store.Write
	for _, o := range open {
		result := Result{Code: codeAborted, Session: o.session}
		last := r.readUse(&result, time.UnixMilli(o.started), time.Now())
		writes = append(writes, closing(o.id, last, result))
	}
	return r.DB.Do(store.All(writes...))
}

// readUse gives result its tokens and its model from the transcript, between two times, since other runs share its
// session. A transcript has no prices. last is the time of its last reply, or from if there was none.
func (r *Runs) readUse(result *Result, from, to time.Time) (last time.Time) {
	if result.Session == "" {
		return from
	}
	defer debug.FreeOSMemory() // an idle daemon would not collect the scan's garbage
	own := usage.Label{Span: usage.Span{From: from.UnixMilli(), To: to.UnixMilli()}}
	dirs, _ := usage.ConfigDirs(os.Getenv) // Scan refuses none in the same words
	scan, err := usage.Scan(context.Background(), usage.Options{
		ConfigDirs: dirs, Since: from, Labels: map[string][]usage.Label{result.Session: {own}},
	})
	if err != nil {
		r.Log.Warn("cannot count the tokens of a run", "session", result.Session, "error", err)
		return from
	}
	used := scan.Labelled.Total
	result.Usage = agent.Usage{Input: used.Input, Output: used.Output, CacheRead: used.CacheRead, CacheWrite: used.CacheCreation}
	result.Model = cmp.Or(result.Model, scan.LabelledModel)
	return time.UnixMilli(max(own.From, scan.LastLabelled))
}
