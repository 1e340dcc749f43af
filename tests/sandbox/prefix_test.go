package sandbox_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

// A model's cache serves a request only as far as it repeats an earlier one byte for byte. What a request adds is paid for in
// full, so none may bring the description of the sandbox again.
func TestEachRequestOnlyAddsToTheLastAcrossTurnsAndRestarts(t *testing.T) {
	for profile, address := range map[string]string{"chat": "", "project": "@shop ", "build": "build shop: "} {
		t.Run(profile, func(t *testing.T) {
			w := newWorld(t)
			w.Start().TG.WaitAfter(w.TG.Send("directive: be brief"), "")
			w.try(address+"look", bash("ls; echo work > new.txt"))
			goOn := func(text string, calls ...fakemodel.Reply) {
				answer := w.TG.WaitFor(func(m faketg.Message) bool { return !m.Silent && strings.Contains(m.Text, "Done ") })
				w.begin(text, calls, faketg.ReplyTo(answer))()
			}
			goOn("and then?")
			w.Kill().Start()
			goOn("and now?", bash("ls"))

			requests := w.Model.Requests()
			for i, later := range requests[1:] {
				before, after := cached(requests[i]), cached(later)
				same := 0
				for same < min(len(before), len(after)) && before[same] == after[same] {
					same++
				}
				if same < len(before) {
					t.Errorf("request %d had\n%.600s\nwhere the next has\n%.600s", i+1, before[max(0, same-200):], after[max(0, same-200):])
				} else if added := after[same:]; len(added) > 2000 {
					t.Errorf("request %d adds %d bytes: %.600s", i+2, len(added), added)
				}
			}
			if own := strings.Contains(requests[0].System(), "You are Claude Code"); own != (profile != "chat") {
				t.Errorf("the system prompt is %.600s", requests[0].System())
			}
		})
	}
}

// cacheMark says how far to cache. It moves on with each request, and is no part of what is cached.
var cacheMark = regexp.MustCompile(`,"cache_control":\{[^}]*\}`)

// cached returns a request in the order in which the API caches it.
func cached(r fakemodel.Request) string {
	body := gjson.Parse(cacheMark.ReplaceAllString(string(r.Body), ""))
	text := body.Get(`[model,tools,system,thinking]`).Raw
	for _, message := range body.Get("messages").Array() {
		text += "\n" + message.Get("role").Str
		for _, block := range message.Get("content").Array() {
			if block.Get("type").Str == "text" { // the same as a bare string
				block = block.Get("text")
			}
			text += "\n" + block.Raw
		}
	}
	return text
}
