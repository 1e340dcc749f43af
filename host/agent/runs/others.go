package runs

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"bridge/host/agent"
	"bridge/host/chat/access"
	"bridge/host/chat/inbox"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// confine gives a request its folder. Another user's agent gets a folder of that user's own, and nothing of the owner's
// that is not shared.
func (r *Runs) confine(job *inbox.Job, req *Request) error {
	if req.Dir != "" && !job.May(access.Projects) || req.computer() != "" && !job.ByOwner() {
		return fault.New(CodeNotShared, "the owner has not shared their projects")
	} else if req.Dir == "" && !job.May(access.Workspace) {
		req.Dir = filepath.Join(r.Users(), fmt.Sprint(job.Sender()))
		if err := os.MkdirAll(req.Dir, 0o700); err != nil {
			return err
		}
	}
	if req.Dir = cmp.Or(req.Dir, r.Workspace); job.ByOwner() {
		return nil
	}
	// What is shared they may read, and change only on the owner's button.
	req.Profile.Trusted = false
	if req.Profile.Edits == agent.Free && !files.Within(r.Users(), req.Dir) {
		req.Profile.Edits = agent.Asked
	}
	req.Profile.Projects = req.Profile.Projects && job.May(access.Projects)
	req.Profile.Notes = req.Profile.Notes && job.May(access.Notes)
	req.Profile.Extensions = req.Profile.Extensions && job.May(access.Extensions)
	if req.hidden = access.Unshared(r.Config.Config, job.May); !job.May(access.Extensions) {
		req.hidden = append(req.hidden, r.Engine.Extensions()...)
	}
	return nil
}
