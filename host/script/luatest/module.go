package luatest

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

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

// module is bridge.harness, which only stdlib/testing uses. That folder's harness.lua describes it.
func (w *World) module() script.Module {
	return script.Module{Name: "harness", Funcs: []script.Func{
		script.Declare("people", script.Pure, "", func(_ *script.Call, a one[people]) (none, error) {
			w.people = a.Value
			return none{}, nil
		}),
		script.Declare("change", script.Pure, "", func(_ *script.Call, a one[map[string]map[string]json.RawMessage]) (none, error) {
			w.changes.Store(&a.Value)
			return none{}, nil
		}),
		script.Declare("setup", script.Pure, "", func(_ *script.Call, a one[script.Callback]) (none, error) {
			w.setups = append(w.setups, a.Value)
			return none{}, nil
		}),
		script.Declare("check", script.Pure, "", w.check),
		script.Declare("settle", script.Pure, "", func(*script.Call, none) (none, error) { return none{}, w.settle() }),
		script.Declare("next_id", script.Pure, "", func(*script.Call, none) (int64, error) { return w.phone.ids.Add(1), nil }),
		script.Declare("send", script.Pure, "", w.send),
		script.Declare("message_id", script.Pure, "", w.messageID),
		script.Declare("press", script.Pure, "", w.press),
		script.Declare("post", script.Pure, "", w.post),
		script.Declare("tell", script.Pure, "", w.tell),
		script.Declare("request", script.Pure, "", w.request),
		script.Declare("rest", script.Pure, "", w.rest),
		script.Declare("spawn", script.Pure, "", w.spawn),
		script.Declare("command", script.Pure, "", w.command),
		script.Declare("set_time", script.Pure, "", func(_ *script.Call, a one[time.Time]) (none, error) {
			w.setTime(a.Value)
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
		script.Declare("diff", script.Pure, "", func(_ *script.Call, a two[string, string]) (string, error) {
			return udiff.Unified("expected", "actual", a.First+"\n", a.Second+"\n"), nil
		}),
	}}
}

// check loads the scripts and the setups with the checks of a reload.
func (w *World) check(_ *script.Call, _ none) (none, error) {
	state, err := w.start(w.ctx, w.scripts.Trial(), w.options(w.host))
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

type event struct {
	chat.Place
	Name string `json:"name"`
	Data any    `json:"data,omitempty"`
	From int64  `json:"from,omitempty"`
}

// post queues an event that is no message or press.
func (w *World) post(_ *script.Call, a one[event]) (none, error) {
	e, events := a.Value, api.Events()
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
