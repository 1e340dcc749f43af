package runs

import (
	"fmt"

	"bridge/host/agent"
	"bridge/host/chat/inbox"
)

// A message that steers keeps its own place in line, so nothing is lost if the run ahead never takes it. When its turn
// comes it ends at once if the agent has had it.

// maxJoined is how many messages may join one turn. Claude Code confirms only so many, and the turn would wait for the rest.
const maxJoined = 60

// steeringOf returns the message with which a run may join the one ahead of it, or nil.
func steeringOf(job *inbox.Job, req Request) *agent.Message {
	if !req.Steers || !job.ByOwner() {
		return nil
	}
	return &agent.Message{ID: fmt.Sprint(job.ID, " ", job.Round()), Text: req.Prompt, Links: ownersLinks(job)}
}

// ownersLinks returns the links that the owner has sent with a job's message.
func ownersLinks(job *inbox.Job) (links []string) {
	if job.Message != nil && job.ByOwner() {
		for _, link := range job.Message.URLs {
			links = append(links, link.URL)
		}
	}
	return links
}

// steering hands over the messages that wait right behind the run. It stops at the first that cannot join, to keep their order.
func (u *run) steering() (messages []agent.Message) {
	u.edits.Alive() // what the tool has just written is the turn's own
	if u.hub != nil {
		return u.hub.in.Steering()
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.t.job.ByOwner() || u.Command || len(u.talk.Resets) > 0 || u.paused() {
		return nil
	}
	room := maxJoined
	for _, t := range u.tickets {
		if t.joined == u.t {
			room--
		}
	}
	for _, t := range u.tickets {
		if t.Lane != u.Lane || t.running() || t.ctx.Err() != nil || t.joined == u.t || t.Listens {
			continue
		} else if len(messages) >= room || t.steer == nil || t.joined != nil || t.Profile != u.t.Profile || t.reopens != "" && t.reopens != u.talk.Session {
			break
		}
		t.joined, messages = u.t, append(messages, *t.steer)
	}
	return messages
}

// steered reports whether the agent has had the run's message in an earlier turn. Where that turn's end does not tell,
// as after a crash, the transcript does.
func (u *run) steered() bool {
	state, _ := u.talk.snapshot(u.Runs)
	u.mu.Lock()
	joined, sure := u.t.joined != nil, u.t.joined != nil && u.t.joined.answered
	u.mu.Unlock()
	if sure || u.t.steer == nil || !joined && !u.t.job.Resumed || state.Session == "" {
		return sure
	} else if u.t.computer != "" {
		return u.Computers.Heard(u.t.ctx, u.t.computer, state.Session, u.t.steer.ID)
	}
	return u.Engine.Heard(state.Session, u.t.steer.ID)
}

// Joined returns the run once for its own message, and once for each that has joined it.
func (a *Active) Joined() []*Active {
	all := []*Active{a}
	a.run.locked(func() {
		for _, t := range a.run.tickets {
			if t.joined == a.run.t {
				all = append(all, &Active{Info: a.Info, Access: a.Access, Job: t.job, Grants: a.Grants, Filed: t.filed, run: a.run})
			}
		}
	})
	return all
}
