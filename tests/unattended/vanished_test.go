package unattended_test

import (
	"os"
	"strings"
	"testing"
)

func TestDirectivesWaitForAVanishedFolder(t *testing.T) {
	for _, state := range []string{"does not exist", "is empty"} {
		t.Run(state, func(t *testing.T) {
			w := world(t).WithFakeAgent()
			vault := w.Path("vault")
			w.Must(os.Mkdir(vault, 0o700))
			w.Setenv("BRIDGE_DIRECTIVES_FILE", "vault/orders.md").Start()
			direct(w, "never deploy")
			w.Must(os.Rename(vault, w.Path("moved")))
			if state == "is empty" {
				w.Must(os.Mkdir(vault, 0o700))
			}

			refusal := w.TG.WaitAfter(w.TG.Send("directive: second"), "could not record")
			w.Contains(refusal.Text, vault+" "+state)
			w.Contains(w.TG.WaitAfter(w.TG.Send("/directives"), "could not read").Text, vault)
			w.Contains(run(w, 1, "directives").Stderr, vault+" "+state)
			w.Contains(run(w, 1, "doctor").Stdout, "directives folder "+vault)
			w.Contains(w.TG.WaitAfter(w.TG.Send("hello"), "echo: ").Text, "bridge directives")
			if err := os.Remove(vault); (err == nil) != (state == "is empty") {
				t.Fatalf("the folder was made or written to: %v", err)
			}

			w.Must(os.Rename(w.Path("moved"), vault))
			w.TG.Press(refusal, "Retry")
			w.TG.WaitAfter(refusal, "recorded")
			w.Contains(w.Read("vault/orders.md"), "never deploy", "second")
			run(w, 0, "directives", "verify")
		})
	}
}

func TestADirectivesFolderThatNeverExistedTroublesNoRun(t *testing.T) {
	w := world(t).WithFakeAgent().Setenv("BRIDGE_DIRECTIVES_FILE", "nowhere/orders.md").Start()
	w.Contains(w.TG.WaitAfter(w.TG.Send("directive: first"), "could not record").Text, w.Path("nowhere"))
	if answer := w.TG.WaitAfter(w.TG.Send("hello"), "echo: "); strings.Contains(answer.Text, "directives") {
		t.Errorf("the agent was told %q", answer.Text)
	}
	w.Contains(run(w, 1, "doctor").Stdout, "directives folder "+w.Path("nowhere"))
}
