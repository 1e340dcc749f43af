package luatest

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/tidwall/gjson"

	"bridge/host/render"
	"bridge/host/script"
	"bridge/host/telegram"
)

type (
	none       = script.None
	one[T any] struct {
		Value T `json:"value"`
	}
	two[A, B any] struct {
		First  A `json:"first"`
		Second B `json:"second"`
	}
)

// module is bridge.harness, which only stdlib/testing uses. That folder's harness.lua describes it.
func (w *World) module() script.Module {
	return script.Module{Name: "harness", Funcs: []script.Func{
		script.Declare("dispatch", script.Pure, "", w.dispatch),
		script.Declare("setup", script.Pure, "", func(_ *script.Call, a one[script.Callback]) (none, error) {
			w.setups = append(w.setups, a.Value)
			return none{}, nil
		}),
		script.Declare("check", script.Pure, "", w.check),
		script.Declare("reset", script.Pure, "", func(*script.Call, none) (none, error) {
			w.fibers.endAll()
			w.setups = nil
			return none{}, nil
		}),
		script.Declare("fiber", script.Pure, "", func(_ *script.Call, a one[script.Callback]) (int, error) {
			return w.fibers.create(a.Value), nil
		}),
		script.Declare("resume", script.Pure, "", func(_ *script.Call, a one[int]) (none, error) {
			return none{}, w.fibers.resume(w.fibers.all[a.Value], true)
		}),
		script.Declare("suspend", script.Pure, "", func(*script.Call, none) (none, error) {
			return none{}, w.fibers.suspend()
		}),
		script.Declare("set_time", script.Pure, "", func(_ *script.Call, a one[time.Time]) (none, error) {
			w.now = a.Value
			return none{}, nil
		}),
		script.Declare("set_zone", script.Pure, "", w.setZone),
		script.Declare("shipped", script.Pure, "", func(_ *script.Call, a one[string]) (values any, err error) {
			state := w.scripts.Set.NewState(w.ctx, script.Options{})
			defer state.Close()
			err = state.Call(prefix+"changes", "shipped", &values, a.Value)
			return values, err
		}),
		script.Declare("render", script.Pure, "", rendered),
		script.Declare("command", script.Pure, "", command),
		script.Declare("diff", script.Pure, "", func(_ *script.Call, a two[string, string]) (string, error) {
			return udiff.Unified("expected", "actual", a.First+"\n", a.Second+"\n"), nil
		}),
	}}
}

// check loads the scripts and the setups with the checks of a reload.
func (w *World) check(_ *script.Call, a one[any]) (none, error) {
	state, err := w.start(w.scripts.Trial(), a.Value)
	state.Close()
	return none{}, err
}

func (w *World) setZone(_ *script.Call, a one[string]) (none, error) {
	if w.host.Location = w.DefaultZone; a.Value == "" {
		return none{}, nil
	}
	zone, err := time.LoadLocation(a.Value)
	if err != nil {
		return none{}, script.Misuse("%v", err)
	}
	w.host.Location = zone
	return none{}, nil
}

// rendered gives Markdown as the phone shows it, one string for each message that it takes.
func rendered(_ *script.Call, a two[string, bool]) ([]string, error) {
	convert := render.Markdown
	if a.Second {
		convert = render.Plain
	}
	texts := []string{}
	for _, part := range convert(a.First) {
		texts = append(texts, part.Text)
	}
	return texts, nil
}

// command finds the /command in a text as the daemon does.
func command(_ *script.Call, a one[string]) ([]string, error) {
	if !strings.HasPrefix(a.Value, "/") {
		return nil, nil
	}
	text, err := json.Marshal(a.Value)
	raw := gjson.Parse(`{"message":{"from":{"id":1},"chat":{"id":1},"text":` + string(text) + `}}`)
	if update, ok := telegram.Decode(raw, telegram.Identity{}); ok && update.Message.Command != "" {
		return []string{update.Message.Command, update.Message.Args}, err
	}
	return nil, err
}
