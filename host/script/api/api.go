// Package api declares what scripts can ask of the host. Each function is declared once, with its parameters and
// prose; its binding, argument checks, editor stub and reference entry all come from that declaration.
package api

import (
	"context"

	"bridge/host/chat/access"
	"bridge/host/script"
)

// API returns the content of the Lua global `bridge`.
func API() *script.API { return modules }

var modules = script.NewAPI(
	eventsModule(), chatModule, inboxModule, agentModule, storeModule, systemModule, accessModule,
	textModule, reModule, jsonModule, timeModule, fsModule, httpModule, processModule, logModule, receiptModule,
	ownersOnly(access.Sessions, sessionsModule, "list", "question", "answer"),
	ownersOnly(access.Directives, directivesModule, "add"),
	terminalModule, machineModule, notesModule, mediaModule, voiceModule, scheduleModule, presenceModule, helpersModule,
	ownersOnly(access.Projects, projectModule), workModule,
	ownersOnly(access.Projects, worktreeModule),
	ownersOnly(access.Projects, diffModule),
	ownersOnly(access.Builds, buildModule, "list", "start"), landModule,
	searchModule, computersModule, usageModule, dashboardModule,
)

// module makes the table bridge.<name> from its classes and functions.
func module(name, doc string, members ...script.Member) script.Module {
	m := script.Module{Name: name, Doc: doc}
	for _, member := range members {
		member.AddTo(&m)
	}
	markForwarded(m)
	return m
}

// call is what a host function knows of its caller.
type call struct {
	*Env
	Ctx context.Context
}

// declare is script.Declare for a state whose host is an Env.
func declare[A, R any](name string, kind script.Kind, doc string, run func(call, A) (R, error)) script.Func {
	return script.Declare(name, kind, doc, func(c *script.Call, args A) (R, error) {
		env, _ := c.Host.(*Env) // a state that calls only pure functions may have none
		return run(call{env, c.Ctx}, args)
	})
}

type none = script.None

// How often one handler may call a function that leaves something behind. More is taken for an endless loop.
const (
	maxRuns     = 100
	maxMessages = 1000 // and notes, directives and retries
	maxWrites   = 10_000
)
