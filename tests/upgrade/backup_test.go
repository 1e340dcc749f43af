package upgrade_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/host/config"
	"bridge/host/store"
	"bridge/host/sys/proc"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/must"
)

func moveTo(w *harness.World, home string) {
	w.Home = home
	w.Setenv("BRIDGE_HOME", home)
}

func fails(w *harness.World, cause string, args ...string) {
	w.T.Helper()
	if result := w.CLI(args...); result.Code != 1 || !strings.Contains(result.Stderr, cause) {
		w.T.Errorf("%q gave %+v", args, result)
	}
}

func TestAConversationGoesOnOnAnotherComputerAndInAMovedHome(t *testing.T) {
	for _, engine := range []string{"claude", "codex", "gemini"} {
		t.Run(engine, func(t *testing.T) { goesOn(t, engine) })
	}
}

func goesOn(t *testing.T, engine string) {
	t.Parallel()
	w := harness.New(t).WithEngine(engine).Lua(`bridge.settings.keep_warm = "0s"`).Start()
	says := func(text string) {
		t.Helper()
		w.TG.Send(text)
		w.TG.WaitMessage("echo: " + text)
		if w.Settle(); !w.Model.Last().Contains("my name is Ada") {
			t.Errorf("%q began a new conversation", text)
		}
	}
	says("my name is Ada")
	file, diary := filepath.Join(t.TempDir(), "bot.zip"), w.WriteAt(filepath.Join(t.TempDir(), "diary"), "mine")
	w.Eventually("the transcript to be written", func() bool {
		found, _ := filepath.Glob(filepath.Join(w.Model.ConfigDir, "projects", "*", "*.jsonl"))
		rollouts, _ := filepath.Glob(w.Path("state/codex/sessions/*/*/*/*.jsonl"))
		found = append(found, rollouts...)
		return engine == "gemini" || len(found) > 0 && strings.Contains(string(must.Get(os.ReadFile(found[0]))), "echo: my name")
	})
	for range 2 {
		w.Contains(w.CLI("backup", file).Stdout, "holds your bot's token", "TELEGRAM_API_URL")
	}
	if !must.Get(proc.IsPrivate(file)) {
		t.Error("others can read the backup")
	}
	fails(w, "is no backup", "backup", diary)
	fails(w, "inside the bridge's home", "backup", w.Path("workspace/b.zip"))
	fails(w, "never overwritten", "restore", file)
	w.Stop().Must(os.RemoveAll(w.Home))

	user := t.TempDir()
	w.Must(os.CopyFS(filepath.Join(user, ".codex"), os.DirFS(filepath.Join(w.Model.Home, ".codex")))) // it names the scripted model
	moveTo(w.Setenv("HOME", user).Setenv("CLAUDE_CONFIG_DIR", filepath.Join(user, ".claude")), filepath.Join(user, "new & home"))
	w.Contains(w.CLI("restore", file).Stdout, "Restored")
	w.Start()
	says("restored")

	w.Stop().Must(os.Rename(w.Home, filepath.Join(user, "moved")))
	moveTo(w, filepath.Join(user, "moved"))
	w.Start()
	says("moved")
}

func TestABackupOfAnOldHomeKeepsItsButtonsAndStartsNoBuild(t *testing.T) {
	h := restore(t)
	file := filepath.Join(t.TempDir(), "old.zip")
	h.Contains(h.CLI("backup", file).Stdout, "Saved")
	moveTo(h.World, h.Home+" restored")
	h.Contains(h.CLI("restore", file).Stdout, "Restored")
	h.Start()
	h.TG.Send("/resume")
	h.TG.WaitMessage("Build 2 in shop did not finish")
	h.TG.Send("go on", faketg.ReplyTo(h.old("✅ Build 1")))
	h.Contains(h.says("Build 3 in shop is done").Text, "bridge/add-a-file", "new.txt")
	if said := strings.Join(h.TG.Texts(), "\n"); strings.Contains(said, "echo: wait for me") {
		t.Errorf("the build that was open ran:\n%s", said)
	}
}

func TestAMigrationKeepsACopyThatCanTakeTheDatabasesPlace(t *testing.T) {
	h := open(t)
	kept := t.TempDir()
	h.Must(os.Rename(h.Path("state/bridge.db.format-9"), filepath.Join(kept, store.FileName)))
	db := must.Get(store.OpenReadOnly(kept))
	var format, taken int
	must.Get(db.Get("SELECT user_version, (SELECT count(*) FROM taken) FROM pragma_user_version", nil, &format, &taken))
	if h.Must(db.Close()); format != 9 || taken == 0 {
		t.Errorf("the copy has format %d, and %d rows in a table that is dropped later", format, taken)
	}
}

func TestAMistakeCostsNoBackup(t *testing.T) {
	t.Parallel()
	w, file := harness.New(t).Start(), filepath.Join(t.TempDir(), "bot.zip")
	settings := w.Read(".env")
	w.Eventually("the settings to be kept", func() bool { return w.Read("state/"+config.LastGoodFile) != "" })
	w.Write(".env", settings+"oops\n")
	w.Contains(w.CLI("backup", file).Stdout, "Saved")
	w.Stop()
	whole := must.Get(os.ReadFile(file))

	moveTo(w, t.TempDir())
	fails(w, "nothing to back up", "backup", file)
	w.Write(".env", settings)
	if fails(w, "is not replaced", "backup", file); !bytes.Equal(whole, must.Get(os.ReadFile(file))) {
		t.Error("a new computer's empty home has replaced the backup")
	}
	if link := filepath.Join(t.TempDir(), "home"); os.Symlink("unmounted", link) == nil { // on Windows that takes a privilege
		moveTo(w, link)
		fails(w, "is a link to a folder that is not there", "restore", file)
	}
}
