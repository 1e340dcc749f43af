package bench

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

var (
	pollTool = fakemodel.Tool("mcp__bridge__poll", fakemodel.Input{})
	fileNote = fakemodel.Tool("mcp__bridge__note", fakemodel.Input{"title": "Page", "text": "A page.", "tags": []string{"food"}, "reply": "A page."})
)

// frugal is a model that answers as soon as a request holds what it needs, and until then asks for it.
func frugal(needs string, ask, answer fakemodel.Reply) func(fakemodel.Request) fakemodel.Reply {
	return func(r fakemodel.Request) fakemodel.Reply {
		switch {
		case r.Contains(needs):
			return answer
		case len(r.ToolResults()) > 0:
			return fakemodel.Text("I cannot see it.")
		}
		return ask
	}
}

// BenchmarkRequestsToFileALink counts the model's requests and their size, for a page of 2 KB.
func BenchmarkRequestsToFileALink(b *testing.B) {
	page := "<html><title>Bread</title><article><p>" + strings.Repeat("Flour, water and patience make a fine loaf. ", 47)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, page) }))
	defer site.Close()
	w := harness.New(b).WithSandbox().Lua(fmt.Sprintf("bridge.settings.media_allow = { %q }", site.Listener.Addr())).Start()
	w.Model.Handle(frugal("patience", pollTool, fileNote))
	w.TG.WaitAfter(w.TG.Send(site.URL), "Filed in")
	var size float64
	for _, request := range w.Model.Requests() {
		size += float64(len(request.Body))
	}
	report(b, float64(len(w.Model.Requests())), "requests")
	report(b, size/1000, "all-KB")
	report(b, 2, "target")
	report(b, 14, "target-KB")
}

// BenchmarkExtraRequests counts the requests that a turn takes, beyond its one, to see what its message comes with.
func BenchmarkExtraRequests(b *testing.B) {
	var photo bytes.Buffer
	_ = png.Encode(&photo, image.NewGray(image.Rect(0, 0, 9, 9))) // a buffer takes all
	for _, c := range []struct {
		name, before, needs string
		ask                 fakemodel.Reply
		with                func(earlier faketg.Message) []faketg.Option
		target              float64
	}{
		{"quote", "/status", "Nothing is running", pollTool, func(m faketg.Message) []faketg.Option { return []faketg.Option{faketg.ReplyTo(m)} }, 1},
		{"photo", "hello", "iVBORw0KGgo", pollTool, func(faketg.Message) []faketg.Option { return []faketg.Option{faketg.Photo(photo.Bytes())} }, 1},
		{"standing orders", "directive: speak like a pirate", "pirate", fakemodel.Bash("bridge directives"), func(faketg.Message) []faketg.Option { return nil }, 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := harness.New(b).WithSandbox().Start()
			earlier := w.TG.WaitAfter(w.TG.Send(c.before), "")
			w.Settle()
			before := len(w.Model.Requests())
			w.Model.Handle(frugal(c.needs, c.ask, fakemodel.Text("Seen.")))
			w.TG.WaitAfter(w.TG.Send("what about this?", c.with(earlier)...), "Seen.")
			report(b, float64(len(w.Model.Requests())-before-1), "extra-requests")
			report(b, c.target, "target")
		})
	}
}
