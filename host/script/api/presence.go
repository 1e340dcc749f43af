package api

import (
	"cmp"

	"bridge/host/config"
	"bridge/host/script"
	"bridge/host/sys/fault"
	"bridge/host/sys/presence"
	"bridge/host/sys/supervise"
)

var presenceModule = module("presence",
	"Where the owner is: at the keyboard, or wherever the phone last declared.",
	script.DeclareClass[presence.State]("Presence", "What is known about the owner at one moment."),
	script.DeclareClass[presence.Declared]("DeclaredPresence", "What the phone has declared, less what has expired."),
	// Not Waits, so that a send filter which asks keeps its message's place in line.
	declare("get", script.Effect, "Finds out where the owner is.\n\nReturns the facts.\n\n"+
		"It asks the desktop for the idle time, which can take up to two seconds. Unknown counts as away.",
		func(c call, _ none) (presence.State, error) { return c.Presence.State(c.Ctx) }),
	declare("declared", script.Effect, "Reads only what the phone has declared, which is quick.\n\nReturns the place and the mode.",
		func(c call, _ none) (presence.Declared, error) { return c.Presence.Declared(c.Ctx) }),
	declare("set", script.Effect, "Declares a place or a mode.\n\nThe code is invalid for another word. "+
		"Within 20 seconds after home, out is ignored.",
		func(c call, a struct {
			State string `json:"state" doc:"home, out, driving or parked."`
		}) (none, error) {
			return none{}, c.Presence.Declare(c.Ctx, a.State)
		}),
)

var helpersModule = module("helpers",
	"Programs that the bridge keeps running, declared with bridge.helpers.keep. "+
		"One that ran for a while comes straight back, and one that ends within seconds waits five minutes.",
	script.DeclareClass[supervise.Helper]("Helper", "A program that stays in the foreground while it works."),
	declare("list", script.Effect, "Lists the helpers.\n\nReturns the status of each, by name.",
		func(c call, _ none) ([]supervise.Status, error) { return c.Helpers.List(), nil }),
	declare("switch", script.Effect, "Turns a helper off until the next reboot, or on again.\n\n"+
		"The code is not_found for an unknown name. Switching on a helper that waits tries it at once.",
		func(c call, a struct {
			Name string `json:"name" doc:"The helper's name."`
			On   bool   `json:"on" doc:"Whether it should run."`
		}) (none, error) {
			return none{}, c.Helpers.Switch(a.Name, a.On)
		}),
	declare("check", script.Pure, "Checks declarations, and starts nothing.\n\nThe code is invalid.", checkHelpers).MayFail(),
)

// KeepHelpers makes helpers the declared set. Their folders are read as every other path of a script is.
func (s *Services) KeepHelpers(cfg *config.Config, helpers []supervise.Helper) (err error) {
	for i, helper := range helpers {
		if helpers[i].Dir, err = (&Env{Config: cfg}).absPath(cmp.Or(helper.Dir, ".")); err != nil {
			return err
		}
	}
	return s.Helpers.Apply(helpers)
}

func checkHelpers(_ call, a struct {
	Helpers []supervise.Helper `json:"helpers" doc:"The declarations."`
}) (bool, error) {
	if err := supervise.Validate(a.Helpers); err != nil {
		return false, fault.New("invalid", "%v", err)
	}
	return true, nil
}
