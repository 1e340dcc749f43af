package remote

import (
	"encoding/json"
	"errors"
	"slices"

	"bridge/host/remote/link"
	"bridge/host/store"
	"bridge/host/sys/fault"
)

// maxKept is how many calls are kept for one computer. Older ones are dropped.
const maxKept = 200

// Keep stores the call of a host function that has no result and may be repeated. The computer gets such calls in
// order, now or when it is back.
func (h *Hub) Keep(name string, f Function, args any) error {
	known := false
	h.state.Change(func() {
		if c := h.all[name]; c != nil {
			c.Kept = append(c.Kept[max(0, len(c.Kept)+1-maxKept):], store.Encode([]any{f, args}))
			h.DB.Queue(computers.Set(name, c), nil)
			known = true
			h.passKept(c)
		}
	})
	if !known {
		return errRemoved(name)
	}
	return h.DB.CatchUp()
}

// passKept has all that is kept for a computer sent to it. The caller holds the lock.
func (h *Hub) passKept(c *computer) {
	if c.passing || len(c.Kept) == 0 || h.closed {
		return
	}
	next := c.Kept[0]
	c.passing = true
	h.tasks.Go(func() {
		var frames [2]json.RawMessage
		l, err := h.reach(c.life, c.Name, 0)
		if err == nil && json.Unmarshal(next, &frames) == nil {
			err = l.Call(c.life, FunctionMethod, "", nil, frames[0], frames[1])
		}
		if c.life.Err() != nil || fault.Code(err) == CodeRemoved {
			return
		} else if err != nil && !errors.Is(err, link.ErrLost) {
			h.Log.Warn("a computer has refused a call that was kept for it", "computer", c.Name, "error", err)
		}
		h.state.Change(func() {
			if !errors.Is(err, link.ErrLost) && slices.Equal(c.Kept[0], next) && h.all[c.Name] == c {
				c.Kept = c.Kept[1:]
				h.DB.Queue(computers.Set(c.Name, c), nil)
			}
			c.passing = false
			h.passKept(c)
		})
	})
}
