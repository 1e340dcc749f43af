package runs

import (
	"encoding/json"
	"time"

	"bridge/host/agent"
	"bridge/host/store"
)

// maxTries is how often a run is begun before the owner is asked whether to go on.
const maxTries = 3

func (r *Runs) begin(t *ticket, key, session string) int64 {
	id := r.ids.Next(0)
	r.DB.Soon(opening(id, t.Info, key, session))
	return id
}

func (r *Runs) finish(id int64, result Result) { r.DB.Soon(closing(id, time.Now(), result)) }

// Record is the write that puts a finished run of another process on the books.
// If its agent did not live to report any tokens, they are read into result from its transcript.
func (r *Runs) Record(run Info, finished time.Time, result *Result) store.Write {
	if result.Usage == (agent.Usage{}) {
		r.readUse(result, run.Started, finished)
	}
	id := r.ids.Next(0)
	return store.All(opening(id, run, run.Lane, result.Session), closing(id, finished, *result))
}

func opening(id int64, run Info, key, session string) store.Write {
	return store.Exec("INSERT INTO runs (id, event, key, route, profile, lane, session, queued, started) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		id, run.Event, key, run.Route, run.Profile, run.Lane, session, run.Queued.UnixMilli(), run.Started.UnixMilli())
}

func closing(id int64, finished time.Time, result Result) store.Write {
	data, _ := json.Marshal(result) // plain data
	u := result.Usage
	return store.Exec(`UPDATE runs SET finished = ?, code = ?, result = ?, session = ?, model = ?,
		input = ?, output = ?, cache_read = ?, cache_write = ?, cost_usd = ? WHERE id = ?`,
		finished.UnixMilli(), result.Code, data, result.Session, result.Model,
		u.Input, u.Output, u.CacheRead, u.CacheWrite, u.CostUSD, id)
}

// earlier settles a run from what an earlier process stored: it finished, or it must not be repeated unasked.
func (r *Runs) earlier(event int64, key string) (result Result, settled bool) {
	tries, risky := 0, false
	err := r.DB.Each("SELECT code, used_tool, result FROM runs WHERE event = ? AND key = ?", store.Args{event, key},
		func(scan func(...any) error) error {
			var (
				code     string
				usedTool bool
				data     []byte
			)
			if err := scan(&code, &usedTool, &data); err != nil || code == codeAborted {
				tries, risky = tries+1, risky || usedTool
				return err
			}
			settled = true
			return json.Unmarshal(data, &result)
		})
	if err != nil || !settled && (risky || tries >= maxTries) {
		return Result{Code: CodeInterrupted, Started: true}, true
	}
	return result, settled
}
