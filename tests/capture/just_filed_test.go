package capture_test

import (
	"strings"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

func TestTheNextTurnSeesWhatIsStillBeingFiled(t *testing.T) {
	page := newSite(t, article("Bake at 230 degrees."))
	w := world(t).WithClaude().Lua(page.allowed()).Start()
	w.Model.Script(fakemodel.Hang(), pollTool,
		fakemodel.Tool("mcp__bridge__media", fakemodel.Input{"url": page.URL}), fakemodel.Text("The crust."))
	w.TG.SendAlbum("zebra "+page.URL, []faketg.Option{
		faketg.Photo([]byte("\x89PNG\r\n\x1a\n")), faketg.Document("log.txt", []byte("oven cold")),
	})
	w.Model.Wait(1)
	w.TG.Send("note: giraffe")
	w.TG.Send("what is wrong there?")
	w.TG.WaitMessage("The crust.")

	w.Lacks(string(w.Model.Wait(2).Body), "zebra", "giraffe", "oven cold", page.URL)
	polled := result(w, 3)
	if w.Contains(polled, "zebra", "oven cold", "giraffe", "giraffe.md"); strings.Count(polled, "filed_earlier") != 3 {
		t.Errorf("poll gave %s", polled)
	}
	w.Contains(result(w, 4), "Bake at 230")
}
