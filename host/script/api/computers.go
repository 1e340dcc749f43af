package api

import (
	"encoding/json"
	"strings"

	"bridge/host/agent/project"
	"bridge/host/remote"
	"bridge/host/script"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

var errOwnersComputer = fault.New("owner_only", "the other computers are the owner's alone")

var computersModule = module("computers",
	"The owner's other computers. A folder on one is spelled `laptop:/code/shop`. Runs, builds, and the functions of "+
		"project, worktree, diff, land and work take such a folder as any other. They may then fail with the code offline, no_computer,"+
		" or unanswered if a merge, a push, an undo or a discard may have happened all the same.",
	script.DeclareClass[remote.Computer]("Computer", "One of the owner's other computers."),
	declare("list", script.Effect, "Lists them, without any network call.\n\nReturns them by name. For another user the list is empty.",
		func(c call, _ none) ([]remote.Computer, error) {
			if !c.reachesComputers() {
				return []remote.Computer{}, nil
			}
			return c.Computers.List(), nil
		}),
	declare("connect", script.Waits, "Tries at once to reach a computer that is offline, and waits for that attempt.",
		func(c call, a struct {
			Name string `json:"name" doc:"The computer's name."`
		}) (none, error) {
			if !c.reachesComputers() {
				return none{}, errOwnersComputer
			}
			return none{}, c.Computers.Connect(c.Ctx, a.Name)
		}),
	declare("probe", script.Effect, "Asks a computer whether it is there, which takes up to two seconds if it has just gone to sleep.\n\nReturns whether it is.",
		func(c call, a struct {
			Name string `json:"name" doc:"The computer's name."`
		}) (there bool, _ error) {
			if !c.reachesComputers() {
				return false, errOwnersComputer
			}
			c.Job.Await(func() { there = c.Computers.Probe(c.Ctx, a.Name) })
			return there, nil
		}),
	declare("await", script.Effect, "Lets an event wait for a folder's computer, as agent.queue does for a turn.\n\n"+
		"Returns offline if the handler should end, nil once the computer can be reached, or the code with which the wait was ended.",
		func(c call, a struct {
			Dir  string          `json:"dir" doc:"The folder."`
			Data json.RawMessage `json:"data" doc:"Plain data for the turn event, whose handler calls this again."`
			Lane string          `json:"lane,omitempty" doc:"The lane in which system.status lists the wait. It must have no other run."`
		}) (*string, error) {
			if state := c.Runs.Await(c.Job, a.Dir, a.Lane, a.Data); state != "" {
				return &state, nil
			}
			return nil, nil
		}).AtMost(maxRuns),
	declare("cancel", script.Effect, "Ends an event's wait for a computer, or its turn there, with the code taken.\n\nReturns false if it is too late.",
		func(c call, a struct {
			Event int64 `json:"event" doc:"The event's id."`
		}) (bool, error) {
			if !c.Job.ByOwner() {
				return false, errOwnersComputer
			}
			return c.Runs.Cancel(a.Event), nil
		}),
)

func (e *Env) reachesComputers() bool { return e.Computers != nil && e.Job.ByOwner() }

// folder is openPath for the folder of a run or a build, which may be on another computer.
func (e *Env) folder(path string) (string, error) {
	if files.Computer(path) == "" {
		return e.openPath(path)
	}
	return path, nil
}

// findProject looks for a project among those of all computers. It asks them anew unless it has found a whole name.
func findProject(c call, find func(others ...project.Project) (project.Match, error)) (project.Match, error) {
	match, err := find(c.otherProjects(false)...)
	if !match.Exact && c.reachesComputers() && len(c.Computers.List()) > 0 {
		return find(c.otherProjects(true)...)
	}
	return match, err
}

func (e *Env) otherProjects(afresh bool) []project.Project {
	if !e.reachesComputers() {
		return nil
	}
	return e.Computers.Projects(afresh)
}

// callThere makes a call on another computer. A silent one does not hold up the chat.
func (c call) callThere(computer, method, dir string, result any, frames ...any) (err error) {
	if !c.reachesComputers() {
		return errOwnersComputer
	}
	c.Job.Await(func() { err = c.Computers.Call(c.Ctx, computer, method, dir, result, frames...) })
	return err
}

func (c call) resumeCommand(dir, session string) string {
	computer, there := files.Where(dir)
	if computer == "" {
		return c.Engine.ResumeCommand(dir, session)
	}
	command := new(string)
	if c.callThere(computer, remote.ResumeMethod, "", command, [2]string{there, strings.TrimPrefix(session, computer+"/")}) != nil {
		return c.Engine.ResumeCommand(there, session) // as this system would spell it
	}
	return *command
}
