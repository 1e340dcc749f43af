package api

import (
	"fmt"
	"slices"

	"bridge/host/chat/access"
	"bridge/host/script"
	"bridge/host/sys/fault"
)

var accessModule = module("access",
	"Whose event this is. One that is no message or press belongs to the user who caused it: a timer to whoever set it, "+
		"and a schedule or anything from the computer to the owner.",
	declare("may", script.Effect, "Tells whether this event may reach something of the owner's.\n\n"+
		"Returns true for the owner, and for another user if the setting `share` has it.",
		func(c call, a struct {
			What string `json:"what,omitempty" enum:"workspace,notes,projects,directives,builds,sessions,extensions" doc:"What to reach. Without it, only the owner may."`
		}) (bool, error) {
			return c.Job.May(a.What), nil
		}),
)

// ownersOnly keeps a module's functions from other users' events, unless what is shared. The functions named in except
// see to that themselves.
func ownersOnly(what string, m script.Module, except ...string) script.Module {
	m.Doc += "\n\nFor another user the code is not_shared, or a list is empty, unless the setting `share` has " + what + "."
	for i, f := range m.Funcs {
		if !slices.Contains(except, f.Name) {
			m.Funcs[i] = f.Guarded(func(c *script.Call) error {
				if !c.Host.(*Env).Job.May(what) {
					return fault.New("not_shared", "the owner has not shared their %s", what)
				}
				return nil
			})
		}
	}
	return m
}

// own is the name under which this event's user has a conversation. Even in a group each user has their own, since
// the owner's holds what the owner's agent has read.
func (e *Env) own(conversation string) string {
	if conversation == "" || e.Job.May(access.Workspace) {
		return conversation
	}
	return fmt.Sprint("user ", e.Job.Sender(), " ", conversation)
}
