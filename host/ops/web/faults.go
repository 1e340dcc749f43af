package web

import (
	"encoding/json"
	"slices"
	"time"
)

const (
	maxFaults   = 5
	maxFaultAge = 7 * 24 * time.Hour
)

// Fault is an error in a script.
type Fault struct {
	At    time.Time `json:"at"`
	Error string    `json:"error"`
}

// NoteFault keeps an error for the page. One that repeats only moves to the top.
func (s *Server) NoteFault(fault Fault) error {
	_, err := saved.Update(s.config.DB, "faults", func(old json.RawMessage) (json.RawMessage, error) {
		var faults []Fault
		_ = json.Unmarshal(old, &faults) // at first there are none
		faults = slices.DeleteFunc(faults, func(f Fault) bool { return f.Error == fault.Error })
		return json.Marshal(slices.Insert(faults[:min(len(faults), maxFaults-1)], 0, fault))
	})
	return err
}

// Faults returns the last week's errors, newest first.
func (s *Server) Faults(now time.Time) (faults []Fault, err error) {
	_, err = saved.Get(s.config.DB, "faults", &faults)
	return slices.DeleteFunc(faults, func(f Fault) bool { return now.Sub(f.At) > maxFaultAge }), err
}
