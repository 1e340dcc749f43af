package api

import (
	"slices"
	"time"

	"bridge/host/agent/runs"
	"bridge/host/chat/telegram"
	"bridge/host/script"
)

// Status is the daemon's state at one moment.
type Status struct {
	Version     string          `json:"version" doc:"The version of the bridge."`
	PID         int             `json:"pid" doc:"The daemon's process id."`
	Started     time.Time       `json:"started" doc:"When the daemon started."`
	Paused      bool            `json:"paused" doc:"Whether runs are kept from starting."`
	Polling     telegram.Health `json:"polling" doc:"How receiving is going."`
	Unsent      int             `json:"unsent" doc:"How many messages wait to be sent."`
	Parked      int             `json:"parked,omitempty" doc:"How many of those wait for their chat to write, as when it has blocked the bot."`
	SendError   string          `json:"send_error,omitempty" doc:"Why sending is failing."`
	Runs        []runs.Info     `json:"runs" doc:"The runs that are going or waiting."`
	Generation  int             `json:"generation" doc:"The number of the scripts in use, which grows with each reload."`
	Goroutines  int             `json:"goroutines,omitempty" doc:"How many goroutines the daemon has."`
	NoSandbox   string          `json:"no_sandbox,omitempty" enum:"off,missing,broken,unsupported,agent" doc:"Why agents' commands have no sandbox. With agent, a newer version of it has failed its trial."`
	ScriptError string          `json:"script_error,omitempty" doc:"Why the scripts on disk are not the ones in use."`
}

var systemModule = module("system",
	"The daemon itself.",
	script.DeclareClass[Status]("Status", "The daemon's state at one moment."),
	declare("status", script.Effect, "Looks at the daemon, without any network call.\n\nReturns its state. Another user gets only their own runs.",
		status),
)

func status(c call, _ none) (Status, error) {
	s := c.Status()
	if !c.Job.ByOwner() {
		s.ScriptError = ""
		s.Runs = slices.DeleteFunc(s.Runs, func(run runs.Info) bool { return run.From != c.Job.Sender() })
	}
	return s, nil
}
