package builds_test

import (
	"os"
	"path/filepath"
	"testing"

	"bridge/host/script/api"
	"bridge/host/sys/atomicfile"
	"bridge/tests/fakemodel"
	"bridge/tests/must"
)

func TestABuildGoesOnWhileTheDaemonMovesToAReplacedProgram(t *testing.T) {
	w := newWorld(t)
	program := must.Get(os.ReadFile(w.Binary))
	w.Binary = filepath.Join(t.TempDir(), filepath.Base(w.Binary))
	install := func() {
		w.Must(os.WriteFile(w.Binary+".new", program, 0o700))
		w.Must(atomicfile.ReplaceProgram(w.Binary+".new", w.Binary))
	}
	install()
	w.Setenv("TELEGRAM_POLL_SECONDS", "1").Start()
	first, release := w.WaitStatus("the daemon", func(api.Status) bool { return true }), make(chan struct{})
	b, _ := w.build("build shop: carry on", fakemodel.Text("Through.").After(release))
	w.Model.Wait(2)
	install()
	w.WaitStatus("the new daemon", func(s api.Status) bool { return !s.Started.Equal(first.Started) })
	close(release)
	w.Contains(w.TG.WaitMessage("Through.").Text, "is done", "new.txt")
	w.wrappedUp(b)
}
