package runs

import (
	"context"
	"strings"

	"bridge/host/agent"
	"bridge/host/agent/snapshot"
	"bridge/host/chat/inbox"
	"bridge/host/store"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// checkout returns the owner's folder that the run edits, or "".
func (req Request) checkout() string {
	if req.Profile.Name != agent.Work.Name || req.Site != nil {
		return ""
	}
	return req.Dir
}

func (u *run) hasSnapshots() bool {
	return u.t.checkout != "" && u.t.computer == "" && u.Snapshots.Dir != ""
}

// beginChanges takes the snapshot that the turn can be taken back to.
func (u *run) beginChanges() (err error) {
	if u.hasSnapshots() {
		turn := snapshot.Start{Key: u.key, Conversation: u.Request.Conversation}
		if u.Listen {
			turn.After = u.talk.edits
		}
		if u.edits, err = u.Snapshots.Of(u.Dir).Begin(u.t.ctx, turn); err != nil && u.t.ctx.Err() != nil {
			return fault.New(agent.CodeStopped, "%v", err)
		} else if err != nil {
			return fault.New(CodeNoSnapshot, "%v", err)
		}
	}
	return nil
}

// noteReach records that the owner has let the agent out of the checkout, where no snapshot follows it.
func (u *run) noteReach(r agent.Request, d agent.Decision) {
	leaves := r.Action == agent.Shell && r.Sandbox != agent.Inside ||
		r.Action == agent.Edit && !files.Within(u.Dir, files.RealPath(files.Resolve(u.Dir, r.Subject)))
	if u.edits != nil && d.Allow {
		u.edits.Alive()
		u.edits.Outside = u.edits.Outside || leaves
	}
}

// endChanges finds out what the turn has changed, also if it was stopped.
func (u *run) endChanges(result *Result) {
	if u.edits != nil {
		result.Changes = u.edits.End(context.WithoutCancel(u.t.ctx), result.Session)
		if u.talk.edits = nil; result.Pending {
			u.talk.edits = u.edits
		}
	}
}

// withEarlierChanges adds what the run had changed when the bridge went down.
func (u *run) withEarlierChanges(result Result) Result {
	if u.hasSnapshots() && (u.t.job.Resumed || u.cut.worked) && result.Changes == nil {
		result.Changes = u.Snapshots.Of(u.t.checkout).Recover(context.WithoutCancel(u.t.ctx), u.key, u.past.session)
	}
	return result
}

// Undo takes a turn's changes back, or with order.Redo makes them again. The agent's next prompt then ends with note,
// followed by the figures as JSON. Names of files stay out of it, since anyone may have chosen those.
func (r *Runs) Undo(job *inbox.Job, dir string, order snapshot.Order, note string) (snapshot.Undone, error) {
	order.Key = job.Key("undo")
	release, err := r.hold(job, Request{Lane: order.Conversation, Profile: agent.Work, Dir: dir})
	if err != nil {
		return snapshot.Undone{}, err
	}
	defer release()
	done, err := r.Snapshots.Of(dir).Undo(job.Context(), order)
	if done.Restored.Count > 0 && note != "" {
		figures := map[string]any{"turn_began": done.Began.Local().Format("2006-01-02 15:04:05 MST"), "files": done.Restored.Count, "left_as_they_are": done.Kept.Count + done.Failed.Count}
		note += " " + string(store.Encode(figures))
		r.amend(done.Conversation, done.Session, func(c *Conversation) {
			c.Note = strings.TrimSpace(strings.ReplaceAll(c.Note, note, "") + "\n" + note)
		})
	}
	return done, err
}
