package api

import "bridge/host/script"

type unattendedServices struct{}

func unattendedModules() []script.Module { return nil }

func unattendedEvents() []Event { return nil }
