package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"bridge/tests/fakemodel"
	"bridge/tests/harness"
)

// untilReceipt is from the owner's message to the arrival of the reply that says where its note went.
func untilReceipt(w *harness.World, text string) time.Duration {
	w.TG.WaitPolling()
	began := time.Now()
	w.TG.Send(text)
	for {
		if m := w.TG.Next(); strings.Contains(m.Text, "Inbox/") && !m.Silent {
			return m.Sent.Sub(began)
		}
	}
}

func untilExit(w *harness.World, args ...string) time.Duration {
	began := time.Now()
	if r := w.CLI(args...); r.Code != 0 {
		w.T.Fatalf("%+v", r)
	}
	return time.Since(began)
}

// BenchmarkFiling compares a vault of 50,000 notes with an empty one, through each way of saving a note.
func BenchmarkFiling(b *testing.B) {
	empty, full := harness.New(b).WithClaude(), harness.New(b).WithClaude()
	for i := range 50_000 {
		full.Write(fmt.Sprintf("notes/Inbox/note %d.md", i), "")
	}
	for _, w := range []*harness.World{empty, full} {
		w.Start().Model.Handle(func(r fakemodel.Request) fakemodel.Reply {
			if len(r.ToolResults()) == 0 {
				return fakemodel.Bash("bridge note --title Page 'A page.'")
			}
			return fakemodel.Text("A page.")
		})
	}
	for _, way := range []struct {
		name   string
		rounds int
		save   func(*harness.World) time.Duration
	}{
		{"message", 51, func(w *harness.World) time.Duration { return untilReceipt(w, "note: buy milk") }},
		{"command", 31, func(w *harness.World) time.Duration { return untilExit(w, "note", "buy milk") }},
		{"link", 5, func(w *harness.World) time.Duration { return untilReceipt(w, "https://example.com/page") }},
	} {
		b.Run(way.name, func(b *testing.B) {
			baseline, ours := sideBySide(way.rounds,
				func() time.Duration { return way.save(empty) }, func() time.Duration { return way.save(full) })
			reportRow(b, "ms", inMillis(baseline), inMillis(ours), 1)
		})
	}
}

// BenchmarkReadingAPage times the whole of `bridge media`.
func BenchmarkReadingAPage(b *testing.B) {
	for _, kilobytes := range []int{10, 2000} {
		b.Run(fmt.Sprint(kilobytes, "KB"), func(b *testing.B) {
			page := "<html><article>" + strings.Repeat("<p>Flour, water and patience make a fine loaf.</p>", kilobytes*20)
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, page) }))
			defer site.Close()
			w := harness.New(b).Lua(fmt.Sprintf("bridge.settings.media_allow = { %q }", site.Listener.Addr())).Start()
			for b.Loop() {
				untilExit(w, "media", site.URL)
			}
		})
	}
}
