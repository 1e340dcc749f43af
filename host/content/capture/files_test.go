package capture

import (
	"os"
	"path/filepath"
	"testing"

	"bridge/host/agent/claude"
	"bridge/host/agent/runs"
	"bridge/host/config"
)

func TestAProjectThatHoldsTheBridgesHomeCannotSendIt(t *testing.T) {
	project := t.TempDir()
	t.Setenv("BRIDGE_HOME", filepath.Join(project, "home"))
	paths, err := config.Locate()
	if err != nil {
		t.Fatal(err)
	}
	service := &Service{Config: &config.Config{Paths: paths}, Engine: claude.Engine{Env: []string{"CLAUDE_CONFIG_DIR=" + t.TempDir()}}}
	run := &runs.Active{Access: runs.Access{Dir: project, Files: filepath.Join(paths.Media, "run")}}
	for name, want := range map[string]bool{
		"src/main.go": true, "home/media/run/photo.jpg": true, "home/media/other/photo.jpg": false,
		"home/.env": false, "home/lua/init.lua": false, "home/state/control.json": false, "home/logs/bridge.log": false,
		"home/notes/diary.md": false, "deploy/.env.production": false, "certs/site.PEM": false, ".ssh/config": false,
	} {
		path := filepath.Join(project, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte("dummy"), 0o600) != nil {
			t.Fatalf("cannot write %s", path)
		}
		file, err := service.openOwn(t.Context(), run, path)
		if (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
		_ = file.Close()
	}
	if alias := filepath.Join(project, "innocent.txt"); os.Link(paths.Env, alias) == nil {
		if _, err := service.openOwn(t.Context(), run, alias); err == nil {
			t.Error(".env went out under another name")
		}
	}
}
