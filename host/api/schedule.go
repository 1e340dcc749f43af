package api

import "bridge/host/script"

type scheduleServices struct{}

func scheduleModules() []script.Module { return nil }

func scheduleEvents() []Event { return nil }
