// Package api declares what scripts can ask of the host. Each function is declared once, with its parameters and
// prose; its binding, argument checks, editor stub and reference entry all come from that declaration.
package api

import (
	"errors"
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

// withCode gives err a stable code for Lua if it is the known error, and otherwise leaves it alone.
func withCode(err, known error, code string) error {
	if errors.Is(err, known) {
		return script.Fail(code, "%v", err)
	}
	return err
}
