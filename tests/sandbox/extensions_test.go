package sandbox_test

import (
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
)

func TestAProjectsCommandsAreInTheMenuAndItsSubagentSearchesAllButSecrets(t *testing.T) {
	w := newWorld(t)
	for name, content := range map[string]string{
		".claude/commands/ship.md": "Ship it.", ".claude/agents/finder.md": "---\ndescription: Finds\ntools: Read, Grep\n---\nFind.",
		".env": "CANARY", "odd [dir]/secrets.json": "CANARY", "../other/.env": "CANARY",
	} {
		w.WriteAt(filepath.Join(w.shop, name), content)
	}
	w.GitIn(w.shop, "remote", "add", "origin", "https://me:CANARY@example.com/shop")
	w.Start()
	w.Model.Script(fakemodel.Tool("Agent", fakemodel.Input{"subagent_type": "finder:finder", "description": "Look", "prompt": "Look.", "run_in_background": false}),
		grep(".").And(grep(".git"), grep("odd [dir]"), grep("..")), fakemodel.Text("Looked."), fakemodel.Text("It has looked."))
	w.TG.WaitAfter(w.TG.Send("/work shop look"), "It has looked.")
	if seen := w.Model.Requests()[2]; !seen.Contains("exports.total") || seen.Contains("CANARY") {
		t.Errorf("the subagent got %v", seen.ToolResults())
	}
	w.Eventually("the menu to have /ship", func() bool {
		menus := w.TG.Calls("setMyCommands")
		return len(menus) > 0 && strings.Contains(menus[len(menus)-1].Params["commands"], `"ship"`)
	})
}

func grep(path string) fakemodel.Reply {
	return fakemodel.Tool("Grep", fakemodel.Input{"pattern": "CANAR|exports", "path": path, "glob": "**", "output_mode": "content"})
}
