// Package api declares what scripts can ask of the host. Each function is declared once, with its parameters and
// prose; its binding, argument checks, editor stub and reference entry all come from that declaration.
package api

import (
	"slices"
	"sync"

	"bridge/host/script"
)

// API returns the content of the Lua global `bridge`.
var API = sync.OnceValue(func() *script.API {
	return script.NewAPI(slices.Concat(
		[]script.Module{eventsModule(), chatModule(), inboxModule(), agentModule(), storeModule(), systemModule(), accessModule()},
		[]script.Module{textModule(), reModule(), jsonModule(), timeModule(), fsModule(), httpModule(), processModule(), logModule()},
		[]script.Module{receiptModule()}, sessionModules(), unattendedModules(), captureModules(),
		scheduleModules(), presenceModules(), buildModules(), usageModules(),
	)...)
})

type none = script.None

// How often one handler may call a function that leaves something behind. More is taken for an endless loop.
const (
	maxRuns     = 100
	maxMessages = 1000 // and notes, directives and retries
	maxWrites   = 10_000
)
