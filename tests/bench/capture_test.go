package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// BenchmarkFiling compares a vault of 50,000 notes with an empty one, through each way of saving a note.
func BenchmarkFiling(b *testing.B) {
	empty, full := harness.New(b).WithClaude(), harness.New(b).WithClaude()
	for i := range 50_000 {
		full.Write(fmt.Sprintf("notes/Inbox/note %d.md", i), "")
	}
	for _, w := range []*harness.World{empty, full} {
		w.Start().Model.Handle(func(fakemodel.Request) fakemodel.Reply { return fileNote })
	}
	for _, way := range []struct {
		name   string
		rounds int
		save   func(*harness.World) timer
	}{
		{"message", 51, func(w *harness.World) timer { return untilSaid(w, "note: buy milk", "Inbox/") }},
		{"command", 31, func(w *harness.World) timer { return wholeProcess(w, "", "note", "buy milk") }},
		{"link", 5, func(w *harness.World) timer { return untilSaid(w, "https://example.invalid/page", "Inbox/") }},
	} {
		b.Run(way.name, func(b *testing.B) {
			scale(b, way.rounds, way.save(empty), way.save(full))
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
			report(b, inMillis(median(5, wholeProcess(w, "", "media", site.URL))), "ms")
		})
	}
}

// BenchmarkAttachment times a document of 100 KB and one of 19 MB, near Telegram's limit, until it is filed.
func BenchmarkAttachment(b *testing.B) {
	w := harness.New(b).WithFakeAgent().Start()
	file := func(size int) timer { return untilSaid(w, "", "Inbox/", faketg.Document("a.bin", make([]byte, size))) }
	scale(b, 5, file(100_000), file(19_000_000))
}

// BenchmarkVoiceNote times 30 KB and 3 MB of audio until its note is saved, with a transcriber that answers at once.
func BenchmarkVoiceNote(b *testing.B) {
	transcriber := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprint(w, `{"text": "note: buy milk"}`)
	}))
	defer transcriber.Close()
	w := harness.New(b).Lua(fmt.Sprintf("bridge.settings.transcriber = { url = %q }", transcriber.URL)).Start()
	speak := func(size int) timer { return untilSaid(w, "", "Inbox/", faketg.Voice(make([]byte, size))) }
	scale(b, 11, speak(30_000), speak(3_000_000))
}
