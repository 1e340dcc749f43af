package luatest

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"bridge/host/agent"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/chat/render"
	"bridge/host/script"
	"bridge/host/script/api"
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

// gives declares a function of the harness that takes one value.
func gives[A, R any](name string, run func(A) (R, error)) script.Func {
	return script.Declare(name, script.Pure, "", func(_ *script.Call, a one[A]) (R, error) { return run(a.Value) })
}

// does declares one that has no result, and cannot fail.
func does[A any](name string, run func(A)) script.Func {
	return gives(name, func(value A) (none, error) {
		run(value)
		return none{}, nil
	})
}

// module is bridge.harness, which only stdlib/testing uses. That folder's harness.lua describes it.
func (w *World) module() script.Module {
	return script.Module{Name: "harness", Funcs: []script.Func{
		does("people", func(p people) { w.people = p }),
		does("change", func(made map[string]map[string]json.RawMessage) { w.changes.Store(&made) }),
		does("setup", func(setup script.Callback) { w.setups = append(w.setups, setup) }),
		does("tell", func(event agent.Event) { w.aside(func(c *caller) { c.turn.OnEvent(event) }) }),
		does("set_time", w.setTime),
		gives("set_zone", w.setZone),
		gives("send", w.send),
		gives("message_id", w.messageID),
		gives("press", w.press),
		gives("post", w.post),
		gives("request", w.request),
		gives("rest", w.rest),
		gives("command", w.command),
		gives("shipped", w.shipped),
		script.Declare("check", script.Pure, "", w.check),
		script.Declare("settle", script.Pure, "", func(*script.Call, none) (none, error) { return none{}, w.settle() }),
		script.Declare("next_id", script.Pure, "", func(*script.Call, none) (int64, error) { return w.phone.ids.Add(1), nil }),
		script.Declare("spawn", script.Pure, "", w.spawn),
		script.Declare("render", script.Pure, "", rendered),
		script.Declare("diff", script.Pure, "", func(_ *script.Call, a two[string, string]) (string, error) {
			return udiff.Unified("expected", "actual", a.First+"\n", a.Second+"\n"), nil
		}),
	}}
}

// shipped returns the settings, words or prompts from a state that has loaded no script.
func (w *World) shipped(name string) (values any, err error) {
	state := w.scripts.Set.NewState(w.ctx, script.Options{})
	defer state.Close()
	err = state.Call(prefix+"changes", "shipped", &values, name)
	return values, err
}

// check loads the scripts and the setups with the checks of a reload.
func (w *World) check(_ *script.Call, _ none) (none, error) {
	state, err := w.start(w.ctx, w.scripts.Trial(), w.options(w.host))
	state.Close()
	return none{}, err
}

func (w *World) setZone(name string) (none, error) {
	if w.host.Location = w.DefaultZone; name == "" {
		return none{}, nil
	}
	zone, err := time.LoadLocation(name)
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

type event struct {
	chat.Place
	Name string `json:"name"`
	Data any    `json:"data,omitempty"`
	From int64  `json:"from,omitempty"`
}

// post queues an event that is no message or press.
func (w *World) post(e event) (none, error) {
	events := api.Events()
	i := slices.IndexFunc(events, func(known api.Event) bool { return known.Name == e.Name })
	if i < 0 || e.Name == inbox.PressEvent {
		return none{}, script.Misuse("there is no event named %s to emit", e.Name)
	}
	data, err := w.Shape(e.Data, events[i].Type)
	if err != nil {
		return none{}, script.Misuse("the data of %s: %v", e.Name, err)
	}
	w.core().Inbox.Post(inbox.Event{Name: e.Name, Place: e.Place, From: cmp.Or(e.From, inbox.Owner), Data: data})
	return none{}, nil
}
