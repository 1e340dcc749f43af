package capture_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/tools"
)

func picture(side int) []byte {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, side, side))) // a buffer takes all
	return data.Bytes()
}

// book returns a PDF whose pages say "Leaf 1" and so on. Readers mend its missing index.
func book(pages, padding int) []byte {
	var kids, objects string
	for i := range pages {
		kids += fmt.Sprint(3+2*i, " 0 R ")
		objects += fmt.Sprintf("%d 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 9]/Contents %d 0 R"+
			"/Resources<</Font<</F<</Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj\n"+
			"%[2]d 0 obj <<>> stream\nBT/F 6 Tf 1 1 Td(Leaf %d)Tj ET\nendstream endobj\n", 3+2*i, 4+2*i, i+1)
	}
	return fmt.Appendf(nil, "%%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Count %d/Kids[%s]>> endobj\n"+
		"%s%strailer <</Root 1 0 R>>\n%%%%EOF\n", pages, kids, objects, strings.Repeat("\n", padding))
}

// filed has the model file what send shares, and returns poll's text and how many blocks of a kind came with it.
func filed(w *harness.World, send func()) (polled string, blocks func(kind string) int) {
	w.T.Helper()
	w.Model.Script(pollTool, fileAs("Things", "Some things.", "All there."))
	send()
	w.TG.WaitMessage("All there.")
	if n := len(w.Model.Requests()); n != 2 {
		w.T.Errorf("it took %d requests", n)
	}
	return result(w, 2), func(kind string) (n int) {
		for _, found := range gjson.GetBytes(w.Model.Last().Body, "messages.@dig:type").Array() {
			if found.Str == kind {
				n++
			}
		}
		return n
	}
}

func TestPollHoldsEachLinkOnceOrWhatBlocksIt(t *testing.T) {
	pages := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/members":
			w.WriteHeader(http.StatusUnauthorized)
		case "/short":
			http.Redirect(w, r, "/bread", http.StatusFound)
		case "/long":
			_, _ = fmt.Fprint(w, strings.Repeat("and so on ", 9000), "The end.")
		default:
			article("Bake at 230 degrees.")(w, r)
		}
	})
	w := world(t).WithClaude().Lua(pages.allowed()).Start()
	polled, _ := filed(w, func() {
		w.TG.Send(fmt.Sprintf("%[1]s/members %[1]s/short %[1]s/long %[1]s/long", pages.URL), faketg.Forwarded())
	})
	w.Contains(polled, `"blocked":"login_wall"`, pages.URL+"/bread", "Bake at 230", "The end.")
	if n := pages.visits.Load(); n != 4 {
		t.Errorf("the site had %d visits", n)
	}
}

func TestPollShowsAWholeAlbumBesideLongTexts(t *testing.T) {
	w := world(t).WithClaude().Start()
	album := []faketg.Option{
		faketg.Document("log.txt", []byte(strings.Repeat("é ", 200_000))), faketg.Document("old.txt", []byte(encoded("utf-16le", "\ufeffGrüße"))),
		faketg.Document("key.pem", []byte("my-private-words")), faketg.Document("a.zip", []byte("PK\x03\x04")),
	}
	for i := range 6 {
		album = append(album, faketg.Photo(picture(9+i)))
	}
	polled, blocks := filed(w, func() { w.TG.SendAlbum("", album) })
	for _, want := range []string{strings.Repeat("é ", 50_000), "[…]", "Grüße", `"file":"a.zip","blocked":"unsupported"`} {
		if !strings.Contains(polled, want) {
			t.Errorf("poll's %d bytes lack %.50q", len(polled), want)
		}
	}
	if blocks("image") != 6 || len(polled) > 170_000 || strings.Contains(polled, "my-private-words") {
		t.Errorf("poll gave %d pictures and %d bytes", blocks("image"), len(polled))
	}
}

func TestALinkedPDFComesAsItsTextAndFirstPages(t *testing.T) {
	tools.Need(t, "pdftotext")
	paper := newSite(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(book(300, 0)) })
	w := world(t).WithClaude().Lua(paper.allowed()).Start()
	polled, blocks := filed(w, func() { w.TG.Send(paper.URL) })
	if w.Contains(polled, "Leaf 1", "Leaf 300"); blocks("image") != 10 || blocks("document") != 0 {
		t.Errorf("poll gave %d pictures and %d documents", blocks("image"), blocks("document"))
	}
}

func TestWithoutPopplerAPDFComesAsItIs(t *testing.T) {
	w := world(t).WithClaude().Setenv("PATH", t.TempDir()).Start()
	polled, blocks := filed(w, func() { w.TG.Send("", faketg.Document("paper.pdf", book(3, 3<<20))) })
	if blocks("document") != 1 {
		t.Errorf("poll gave no document with %s", polled)
	}
}

func TestAForwardedVoiceNoteIsFiledByItsWords(t *testing.T) {
	w := world(t).WithClaude()
	withListener(t, w, nil, "")
	polled, _ := filed(w, func() { say(w, "figs are ripe", faketg.Forwarded()) })
	w.Contains(polled, `"transcript":"figs are ripe"`)
}

func TestAPromptThatNamesTheCommandsStillFiles(t *testing.T) {
	w := world(t).WithClaude().Lua("bridge.prompts.capture = 'Run `bridge poll`, then `bridge note`, and then say what it is.'").Start()
	w.Model.Script(pollTool, fileAs("Words", "A summary.", ""), fakemodel.Text("Some words."))
	w.TG.Send("a stranger's words", faketg.Forwarded())
	w.Contains(w.TG.WaitMessage("Filed in").Text, "Some words.")
	w.Contains(gjson.GetBytes(w.Model.Wait(1).Body, "tools.#.description").Raw, "`bridge poll`", "`bridge media`", "`bridge note`")
}
