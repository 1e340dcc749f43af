package capture_test

import (
	"os"
	"strings"
	"testing"

	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// withVault gives the bridge a notes folder that has been used, and returns what takes it away and brings it back.
func withVault(w *harness.World) (away, back func()) {
	w.Must(os.Mkdir(w.Path("vault"), 0o700))
	w.Setenv("BRIDGE_NOTES_DIR", w.Path("vault")).CLI("note", "--to", "log.md", "first")
	away = func() { w.Must(os.Rename(w.Path("vault"), w.Path("moved"))) }
	return away, func() {
		if _, err := os.Stat(w.Path("vault")); err == nil {
			w.T.Fatal("the folder was made anew")
		}
		w.Must(os.Rename(w.Path("moved"), w.Path("vault")))
	}
}

func inVault(w *harness.World) (all string) {
	for _, name := range filesIn(w, "vault") {
		all += w.Read(name)
	}
	return all
}

func TestAMessageWaitsForAVanishedFolder(t *testing.T) {
	w := world(t).Lua("bridge.settings.notes_save_all = true")
	away, back := withVault(w)
	away()
	w.Start()
	var failures []faketg.Message
	texts := []string{"note: precious", "https://example.com/kept", "every word"}
	for _, text := range texts {
		sent := w.TG.Send(text)
		failure := w.TG.WaitAfter(sent, "could not save")
		w.Contains(failure.Text, w.Path("vault"), "does not exist")
		failures = append(failures, failure)
	}
	if doctor := w.CLI("doctor", "--json").Stdout; !strings.Contains(findingOn(doctor, "notes"), "fail") {
		t.Errorf("doctor says %s", doctor)
	}
	w.Settle()
	w.Stop().Start()
	back()
	for _, failure := range failures {
		w.TG.Press(failure, "Retry")
		w.TG.WaitAfter(failure, "Saved to")
	}
	w.Settle()
	w.Contains(inVault(w), "precious", texts[1], texts[2])
}

// findingOn returns the part of doctor's JSON that is about one check.
func findingOn(output, check string) string {
	for finding := range strings.SplitSeq(output, "}") {
		if strings.Contains(finding, `"`+check+`"`) {
			return finding
		}
	}
	return ""
}

func TestTheNoteCommandKeepsItsNoteUntilTheFolderIsBack(t *testing.T) {
	for _, daemon := range []string{"running", "later", "never"} {
		t.Run(daemon, func(t *testing.T) {
			w := world(t)
			away, back := withVault(w)
			if away(); daemon == "running" {
				w.Start()
			}
			for _, args := range [][]string{{"second"}, {"--attach", w.Write("plan.txt", "the plan"), "third"}} {
				result := w.CLI(append([]string{"note", "--to", "log.md"}, args...)...)
				if w.Contains(result.Stderr, "does not exist", "is kept"); result.Code != 1 {
					t.Errorf("the exit code is %d", result.Code)
				}
			}
			w.Must(os.Remove(w.Path("plan.txt")))
			if back(); daemon == "later" {
				w.Start()
			} else if daemon == "never" {
				w.CLI("note", "--to", "log.md", "fourth")
			}
			w.Eventually("the notes", func() bool { return strings.Contains(w.Read("vault/log.md"), "third") })
			w.Contains(inVault(w), "first\n\nsecond\n\nthird\n\n[plan.txt]", "the plan")
		})
	}
}
