package routing_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/faketg"
	"bridge/tests/harness"
)

func TestTextGoesToTheProjectThatAnsweredLastAlsoAfterACrash(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	w := harness.New(t).WithFakeAgent().Setenv("BRIDGE_PROJECT_ROOTS", root)
	w.Must(os.Mkdir(filepath.Join(root, "shop"), 0o700))
	w.CLI("access", "add", "2002")
	w.Start().TG.Send("@shop look")
	w.TG.WaitMessage("📁 shop\n\necho: look")
	w.Settle()
	w.Kill().Start()
	for _, text := range []string{"yes", "@types/node or not", "http://localhost:3000/cart"} {
		w.TG.WaitAfter(w.TG.Send(text), "📁 shop\n\necho: "+text)
	}
	w.TG.Press(w.TG.WaitAfter(w.TG.Send("File: cart.js throws, why?"), "Saved to"), "Send as chat")
	w.TG.WaitMessage("📁 shop\n\necho: File: cart.js throws")

	if answer := w.TG.WaitAfter(w.TG.Send("@shop hi", faketg.From(2002)), "hi"); !strings.HasPrefix(answer.Text, "echo: @shop") {
		t.Errorf("a user without the projects got %q", answer.Text)
	}
	w.Eventually("the menu", func() bool { return len(w.TG.Commands(faketg.Owner)) > 0 })
	if menu := w.TG.Commands(faketg.Owner); menu[0].Command != "new" || menu[1].Command != "stop" {
		t.Errorf("the menu is %v", menu)
	}
}
