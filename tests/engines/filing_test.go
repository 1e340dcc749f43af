package engines_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
)

func TestALongPageIsFiledWithTwoCalls(t *testing.T) {
	eachEngine(t, func(w *world) {
		half := strings.Repeat("and so on ", 4500)
		page := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(out, half, "Bake at 230. ", half) }))
		defer page.Close()
		w.Lua(fmt.Sprintf("bridge.settings.media_allow = { %q }", page.Listener.Addr())).Start()
		w.Model.Script(call("poll", nil), call("note", fakemodel.Input{"title": "Bread", "text": "A hot oven.", "reply": "A recipe."}))
		w.TG.Send(page.URL)
		if receipt := w.TG.WaitMessage("Filed in"); !strings.HasSuffix(receipt.Text, "Bread.md\n\nA recipe.") {
			w.T.Errorf("the receipt is %q", receipt.Text)
		}
		if polled := w.Model.Wait(2).ToolResults()[0].Text; !strings.Contains(polled, "Bake at 230") {
			w.T.Errorf("the page came as %d bytes: %.300s", len(polled), polled)
		}
	})
}
