package api

import (
	"errors"
	"fmt"

	"bridge/host/chat/inbox"
	"bridge/host/content/directives"
	"bridge/host/script"
	"bridge/host/sys/fault"
	"bridge/host/sys/machine"
)

type directiveCount struct {
	All     int `json:"all" doc:"How many there are."`
	Unacked int `json:"unacked" doc:"How many of them no agent has acknowledged."`
	Bytes   int `json:"bytes" doc:"The length of all their texts."`
}

// DirectiveProposedEvent is the name of the event whose data is DirectiveProposed.
const DirectiveProposedEvent = "directive_proposed"

// DirectiveProposed is an agent's wording of a standing order.
type DirectiveProposed struct {
	Text string `json:"text" doc:"The agent's words, which are no order until the owner has confirmed them."`
}

var directivesModule = module("directives",
	"The owner's standing orders.",
	script.DeclareClass[directives.Entry]("Directive", "One entry of the directives file."),
	script.DeclareClass[directiveCount]("DirectiveCount", "How many directives there are."),
	declare("add", script.Effect, "Appends a directive, dated like the message that is being handled.\n\n"+
		"Returns its id, once it is on disk. The code is owner_only unless the event is the owner's own message, not a forward, or their press.",
		addDirective).AtMost(maxMessages),
	declare("retire", script.Effect, "Takes a directive out of the file and the ledger.\n\nReturns it. The codes are owner_only and gone.",
		retireDirective).AtMost(maxMessages),
	declare("list", script.Effect, "Reads the directives.\n\nReturns them, oldest first.",
		func(c call, a struct {
			Unacked bool `json:"unacked,omitempty" doc:"Leave out those that are acknowledged."`
		}) ([]directives.Entry, error) {
			return c.Directives.List(c.Ctx, a.Unacked)
		}),
	declare("count", script.Effect, "Counts the directives.\n\nReturns the numbers.", countDirectives),
)

func addDirective(c call, a struct {
	Text string `json:"text" doc:"The owner's words, at most 256 KB."`
}) (string, error) {
	if p := c.Job.Press; p != nil && p.Owner {
		return c.Directives.Append(c.Ctx, p.Query+"."+c.Job.Key(a.Text), c.Now(), a.Text)
	}
	m := c.Job.Message
	if m == nil || !m.Owner || m.Forward != nil {
		return "", fault.New("owner_only", "only a message or a press of the owner's own can give a directive")
	}
	// The ledger outlives a database, and is shared with the console, so the job's key alone could come twice.
	key := fmt.Sprint(m.Time.Unix(), ".", c.Job.Key(a.Text))
	c.Job.Made(inbox.Made{Kind: madeDirective, Key: key})
	return c.Directives.Append(c.Ctx, key, m.Time, a.Text)
}

func retireDirective(c call, a struct {
	ID string `json:"id" doc:"The directive's id."`
}) (directives.Entry, error) {
	if !c.Job.ByOwner() {
		return directives.Entry{}, fault.New("owner_only", "only the owner can retire a directive")
	}
	retired, err := c.Directives.Retire(c.Ctx, a.ID)
	if errors.Is(err, directives.ErrUnknownID) {
		err = fault.Or("gone", err)
	}
	return retired, err
}

func countDirectives(c call, _ none) (directiveCount, error) {
	entries, err := c.Directives.List(c.Ctx, false)
	count := directiveCount{All: len(entries)}
	for _, entry := range entries {
		if count.Bytes += len(entry.Text); len(entry.Acks) == 0 {
			count.Unacked++
		}
	}
	return count, err
}

var machineModule = module("machine",
	"This computer.",
	script.DeclareClass[machine.Load]("MachineLoad", "How busy the computer is."),
	script.DeclareClass[machine.Space]("Space", "How full the memory or a disk is."),
	script.DeclareClass[machine.Disk]("Disk", "A file system."),
	declare("load", script.Waits, "Watches the processor and memory for a fifth of a second.\n\nReturns what it saw.",
		func(c call, _ none) (machine.Load, error) { return machine.Measure(c.Ctx) }),
	declare("disks", script.Waits, "Measures file systems.\n\nReturns those that answer within 0.4 seconds.", disks),
)

func disks(c call, a struct {
	Paths []string `json:"paths,omitempty" doc:"A path on each, as for bridge.fs. By default every local disk."`
}) (_ []machine.Disk, err error) {
	for i, path := range a.Paths {
		if a.Paths[i], err = c.openPath(path); err != nil {
			return nil, err
		}
	}
	return machine.Disks(c.Ctx, a.Paths), nil
}
