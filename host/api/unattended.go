package api

import (
	"context"
	"fmt"

	"bridge/host/access"
	"bridge/host/agent"
	"bridge/host/directives"
	"bridge/host/hooks"
	"bridge/host/inbox"
	"bridge/host/keyboard"
	"bridge/host/machine"
	"bridge/host/script"
)

type unattendedServices struct {
	Directives directives.Book
	Keyboard   *keyboard.Desk
	Relay      *hooks.Relay
}

func unattendedModules() []script.Module {
	return []script.Module{ownersOnly(access.Directives, directivesModule(), "add"), terminalModule(), machineModule()}
}

func unattendedEvents() []Event {
	return []Event{
		event[keyboard.Reply](keyboard.ReplyEvent, "KeyboardReplyEvent",
			"Someone ran `bridge reply`, or the Stop hook caught a turn that took a message and did not reply."),
		event[keyboard.Taken](keyboard.OverdueEvent, "KeyboardOverdueEvent",
			"A message that `bridge poll` took had no reply when the pause ended, or for too long."),
		event[hooks.Prompted](hooks.PromptEvent, "TerminalPromptEvent", "Claude Code in a terminal is about to ask for permission."),
	}
}

type directiveCount struct {
	All     int `json:"all" doc:"How many there are."`
	Unacked int `json:"unacked" doc:"How many of them no agent has acknowledged."`
}

func directivesModule() script.Module {
	return script.Module{
		Name: "directives",
		Doc:  "The owner's standing orders.",
		Classes: []script.Class{
			script.DeclareClass[directives.Entry]("Directive", "One entry of the directives file."),
			script.DeclareClass[directiveCount]("DirectiveCount", "How many directives there are."),
		},
		Funcs: []script.Func{
			script.Declare("add", script.Effect, "Appends a directive, dated like the message that is being handled.\n\n"+
				"Returns its id, once it is on disk. The code is owner_only unless that message is the owner's, and no forward.", addDirective).AtMost(maxMessages),
			script.Declare("list", script.Effect, "Reads the directives.\n\nReturns them, oldest first.",
				func(c *script.Call, a struct {
					Unacked bool `json:"unacked,omitempty" doc:"Leave out those that are acknowledged."`
				}) ([]directives.Entry, error) {
					return env(c).Directives.List(c.Ctx, a.Unacked)
				}),
			script.Declare("count", script.Effect, "Counts the directives.\n\nReturns the numbers.", countDirectives),
		},
	}
}

func addDirective(c *script.Call, a struct {
	Text string `json:"text" doc:"The owner's words, at most 256 KB."`
}) (string, error) {
	job := env(c).Job
	m := job.Message
	if m == nil || !m.Owner || m.Forward != nil {
		return "", script.Fail("owner_only", "only a message of the owner's own can give a directive")
	}
	// The ledger outlives a database, and is shared with the console, so the job's key alone could come twice.
	key := fmt.Sprint(m.Time.Unix(), ".", job.Key(a.Text))
	job.Made(inbox.Made{Kind: madeDirective, Key: key})
	return env(c).Directives.Append(c.Ctx, key, m.Time, a.Text)
}

func countDirectives(c *script.Call, _ none) (directiveCount, error) {
	entries, err := env(c).Directives.List(c.Ctx, false)
	count := directiveCount{All: len(entries)}
	for _, entry := range entries {
		if len(entry.Acks) == 0 {
			count.Unacked++
		}
	}
	return count, err
}

func terminalModule() script.Module {
	return script.Module{
		Name: "terminal",
		Doc:  "People and agents at this computer's keyboard.",
		Funcs: []script.Func{
			script.Declare("decide", script.Effect, "Decides the prompt of a terminal_prompt event.\n\n"+
				"Without a decision the terminal shows its usual prompt. The function is not called if the terminal has stopped waiting, "+
				"and its questions are withdrawn when it does.", decidePrompt),
			script.Declare("unanswered", script.Effect, "Counts the messages that `bridge poll` took and that wait for a reply.\n\n"+
				"Returns the number.",
				func(c *script.Call, _ none) (int, error) {
					messages, err := env(c).Keyboard.Unanswered()
					return len(messages), err
				}),
		},
	}
}

func decidePrompt(c *script.Call, a struct {
	ID     string          `json:"id" doc:"The event's id."`
	Decide script.Callback `json:"decide" lua:"fun(request: bridge.AgentRequest): bridge.AgentDecision?" doc:"Gets what is asked."`
}) (none, error) {
	e := env(c)
	return none{}, e.Relay.Decide(e.Job, a.ID, func(ctx context.Context, request agent.Request) (decision *agent.Decision, err error) {
		err = e.callWithin(ctx, a.Decide, &decision, request)
		return decision, err
	})
}

func machineModule() script.Module {
	return script.Module{
		Name: "machine",
		Doc:  "This computer.",
		Classes: []script.Class{
			script.DeclareClass[machine.Load]("MachineLoad", "How busy the computer is."),
			script.DeclareClass[machine.Space]("Space", "How full the memory or a disk is."),
			script.DeclareClass[machine.Disk]("Disk", "A file system."),
		},
		Funcs: []script.Func{
			script.Declare("load", script.Waits, "Watches the processor and memory for a fifth of a second.\n\nReturns what it saw.",
				func(c *script.Call, _ none) (machine.Load, error) { return machine.Measure(c.Ctx) }),
			script.Declare("disks", script.Waits, "Measures file systems.\n\nReturns those that answer within 0.4 seconds.", disks),
		},
	}
}

func disks(c *script.Call, a struct {
	Paths []string `json:"paths,omitempty" doc:"A path on each, as for bridge.fs. By default every local disk."`
}) (_ []machine.Disk, err error) {
	for i, path := range a.Paths {
		if a.Paths[i], err = env(c).openPath(path); err != nil {
			return nil, err
		}
	}
	return machine.Disks(c.Ctx, a.Paths), nil
}
