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
		[]script.Module{eventsModule(), chatModule(), inboxModule(), agentModule(), storeModule(), systemModule()},
		[]script.Module{textModule(), reModule(), jsonModule(), timeModule(), fsModule(), httpModule(), processModule(), logModule()},
		scriptModules(), sessionModules(), unattendedModules(), captureModules(),
		scheduleModules(), presenceModules(), buildModules(), usageModules(),
	)...)
})

type none = script.None
