package daemon

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/host/content/directives"
	"bridge/host/content/search"
	"bridge/host/control"
	"bridge/host/script/api"
	"bridge/host/sys/clip"
	"bridge/host/sys/files"
)

const (
	// maxProposal is the most characters of a proposed directive, so that the owner can read all of it on a phone.
	maxProposal = 600
	// An agent gets this many hits, and this many bytes of one that it opens.
	agentHits, maxOpened = 10, 50_000
)

// setUpMemory adds the search, and directives that an agent proposes.
func (d *Daemon) setUpMemory() {
	d.Search = &search.Index{Config: search.Config{
		Config: d.Config, Dir: d.dir("search"), DB: d.DB, Log: d.Log, Life: d.ctx, Owner: d.Access.Owner, Heard: d.Capture.Heard,
		CheckNotes: func() error { return d.Capture.Notes().Check() },
	}}
	d.onClose(d.Search.Close)
	d.pruners = append(d.pruners, func(time.Time) error { return d.Search.Refresh() })
	d.loops = append(d.loops, func(context.Context) {
		defer d.worked()
		_ = d.Search.Refresh() // the next search reports a failure
	})
	serve(d, "find", d.find)
	serve(d, "remember", d.remember)
}

// FindRequest is a call of `bridge find`, with either words or the id of a hit to open.
type FindRequest struct {
	Words string `json:"words,omitempty" tool:""`
	Open  string `json:"open,omitempty" tool:""`
}

func (d *Daemon) find(ctx context.Context, run *runs.Active, req FindRequest) (search.Results, error) {
	defer d.worked()
	reader := d.Reader(nil)
	if run != nil {
		// An approved shell command opens no notes or conversations to a profile that has none.
		if !slices.Contains(run.Allowed.Calls, "find") {
			return search.Results{}, control.Errorf(control.Usage, "this run may not read notes or other conversations")
		}
		reader = d.Reader(run.Job)
		if shared := reader.Notes; shared != nil && run.Allowed.Notes {
			rules, err := d.Engine.Rules(agent.Spec{Dir: run.Dir})
			if err != nil {
				return search.Results{}, err
			}
			reader.Notes = func(file string) bool {
				return shared(file) && min(rules(agent.Read, file), rules(agent.Read, files.RealPath(file))) == agent.Free
			}
		} else {
			reader.Notes = nil
		}
	}
	if req.Open == "" {
		return d.Search.Find(ctx, reader, req.Words, 0, agentHits)
	}
	hit, err := d.Search.Open(reader, req.Open)
	if len(hit.Text) > maxOpened {
		hit.Text = clip.Start(hit.Text, maxOpened) + "…"
	}
	return search.Results{Hits: []search.Hit{hit}}, err
}

// RememberRequest is a call of `bridge remember`.
type RememberRequest struct {
	Text string `json:"text" tool:""`
}

// Remembered says what came of a RememberRequest.
type Remembered struct {
	Status string `json:"status"`
}

// remember only proposes: nothing is recorded before the owner has pressed the button under the exact text.
func (d *Daemon) remember(ctx context.Context, run *runs.Active, req RememberRequest) (Remembered, error) {
	text := strings.TrimSpace(d.Config.Redact(req.Text)) // as the chat would show it
	if text == "" || utf8.RuneCountInString(text) > maxProposal {
		return Remembered{}, control.Errorf(control.Usage, "give the standing order in 1 to %d characters", maxProposal)
	}
	event := inbox.Event{Name: api.DirectiveProposedEvent, From: inbox.Owner, Data: api.DirectiveProposed{Text: text}}
	if run != nil {
		if !run.Job.ByOwner() {
			return Remembered{}, control.Errorf(control.Usage, "only the owner gives standing orders")
		}
		event.Place, event.Key = run.Place, fmt.Sprintf("remember:%d:%x", run.Event, sha256.Sum256([]byte(text)))
	}
	entries, _ := d.Directives.List(ctx, false) // the button tells of a file that cannot be read
	if slices.ContainsFunc(entries, func(e directives.Entry) bool { return e.Received && e.Text == text }) {
		return Remembered{"It is a directive already."}, nil
	}
	_, err := d.Inbox.Deliver(ctx, event)
	return Remembered{"Proposed. It is recorded only if the owner taps the button."}, err
}
