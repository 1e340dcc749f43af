package builds_test

import (
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
)

func read(name string) fakemodel.Reply {
	return fakemodel.Tool("Read", fakemodel.Input{"file_path": name})
}

func search(dir string) fakemodel.Reply {
	return fakemodel.Tool("Grep", fakemodel.Input{"pattern": "holds", "path": dir, "output_mode": "content"})
}

func rules(kind string, list ...string) string {
	return jsonText(map[string]any{"permissions": map[string]any{kind: list}})
}

// plant writes files into the project, and returns calls that read and send each, and search them all.
func (w *world) plant(names []string) fakemodel.Reply {
	calls := search(".").And(fakemodel.Tool("Glob", fakemodel.Input{"pattern": "**/*"}))
	for _, name := range names {
		w.file(w.shop, name, "holds <"+name+">\n")
		calls = calls.And(read(name), search(name), fakemodel.Bash("bridge send '"+name+"'"))
	}
	return calls
}

func (w *world) commitAll() {
	w.GitIn(w.shop, "add", "--force", ".")
	w.GitIn(w.shop, "commit", "--quiet", "--message=More")
}

// wantReach checks, once the calls of plant have run, that just the open files reached the model and the chat.
func (w *world) wantReach(closed, open []string) {
	w.T.Helper()
	w.Settle()
	results, sent := w.Model.Last().ToolResults(), len(w.TG.Calls("sendDocument"))
	for _, name := range closed {
		if w.Model.Last().Contains("<"+name+">") || strings.Contains("\n"+results[1].Text+"\n", "\n"+name+"\n") {
			w.T.Errorf("the model saw %s", name)
		}
	}
	for i, name := range open {
		w.Contains(results[2+3*i].Text, "<"+name+">")
	}
	if sent != len(open) {
		w.T.Errorf("%d files were sent, want %d:\n%s", sent, len(open), w.TG.Transcript())
	}
}

func TestDenyRulesMeanWhatTheyDoInTheirOwnFile(t *testing.T) {
	for _, start := range []string{"@shop look", "build shop: look"} {
		t.Run(start, func(t *testing.T) {
			w := newWorld(t)
			w.Setenv("HOME", w.root).Setenv("USERPROFILE", w.root)
			open := []string{"src/top.txt", "ok.log", "users.txt", "src/a/b.txt"}
			closed := []string{
				"customers.csv", "src/Customers.csv", "top.txt", "x.log", "a/b.txt", "src/vault/ok.log", "home.txt", "whole.txt",
				"local.txt", "owners.txt", "odd (1).txt",
			}
			calls := w.plant(append(open, closed...))
			w.file(w.shop, ".claude/settings.json", "\ufeff"+strings.ReplaceAll(rules("deny", "Read(./customers.csv)", "Read(/top.txt)",
				"Read(*.log)", "Read(vault/**)", "Read(!ok.log)", "Read(!owners.txt)", "Read(a/b.txt)", `Read(odd \(1\).txt)`), ",", ",\r\n"))
			w.commitAll()
			w.file(w.shop, ".claude/settings.local.json", rules("deny", "Read(/local.txt)"))
			w.file(w.Model.ConfigDir, "settings.json", rules("deny", "Read(owners.txt)", "Read(/users.txt)", "Read(~/shop/home.txt)",
				"Read(/"+filepath.ToSlash(filepath.Join(w.root, "*", "whole.txt"))+")"))
			w.Model.Script(calls, fakemodel.Text("Looked."))
			w.start().TG.Send(start)
			w.TG.WaitMessage("Looked.")
			w.wantReach(closed, open)
		})
	}
}

func TestSecretFilesAreClosedAndTheirSamplesAreOpen(t *testing.T) {
	w := newWorld(t)
	open := []string{
		".env.example", "api/.env.local.sample", ".env.template", ".env.dist", "example.env", "prod.env.example", "id_ed25519_work.pub",
		"id_generator.go", "id_rsa_test.go", "env.ts", "config.env.ts", ".envoy",
	}
	closed := []string{
		"prod.env", "deploy/Stage.ENV", "café.env", "id_ed25519_work", "id_rsa-2024", "id_rsa.bak", "id_ecdsa2", "github_rsa", ".env.test",
		".env.simple", ".env.e", ".env-prod", ".env copy", ".env.example.local", ".env.本番", "putty.ppk", ".pgpass",
	}
	calls := w.plant(append(open, closed...))
	w.commitAll()
	edit := fakemodel.Tool("Edit", fakemodel.Input{"file_path": ".env.example", "old_string": "holds", "new_string": "PORT=1"})
	w.Model.Script(calls, fakemodel.Text("Looked."), read(".env.example"), edit, write("new.env"), fakemodel.Text("Edited."))
	w.start().TG.Send("@shop look")
	w.TG.WaitMessage("Looked.")
	w.wantReach(closed, open)
	w.Contains(w.Model.Last().ToolResults()[0].Text, open...)

	w.TG.Send("build shop: add the port")
	w.TG.WaitMessage("is done")
	if changed := w.GitIn(w.shop, "diff", "--name-only", "main", w.builds()[0].Worktree.Branch); changed != ".env.example" {
		t.Errorf("the build changed %q", changed)
	}
}

func TestABuildObeysEditRules(t *testing.T) {
	w := newWorld(t)
	w.file(w.shop, ".claude/settings.local.json", `{"permissions":{"deny":["Edit(./package.json)"],"ask":["Edit(/db/**)","Edit(.claude/**)"]}}`)
	w.Model.Script(write("package.json"), write(".claude/settings.json"), write("free.txt"), write("db/yes.sql"), write("db/no.sql"),
		fakemodel.Text("Written."))
	w.start().TG.Send("build shop: write")
	for _, answer := range [][2]string{{"yes.sql", "Allow"}, {"no.sql", "Deny"}} {
		w.TG.Press(w.TG.WaitButton(answer[0], "Deny"), answer[1])
	}
	w.TG.WaitMessage("is done")
	if changed := w.GitIn(w.shop, "diff", "--name-only", "main", w.builds()[0].Worktree.Branch); changed != "db/yes.sql\nfree.txt" {
		t.Errorf("the build changed %q", changed)
	}
}

func TestAskRulesReachTheOwner(t *testing.T) {
	w := newWorld(t)
	w.file(w.shop, "pay/sala ries.csv", "holds FIGURES")
	w.file(w.shop, "src/a.txt", "holds code")
	w.file(w.shop, ".claude/settings.json", rules("ask", "Read(*.csv)", "Bash(bridge directives:*)", "Bash(git status:*)", "Bash"))
	w.Model.Script(fakemodel.Bash("bridge poll"), search("src"), read("pay/sala ries.csv"), search("pay"),
		fakemodel.Bash("bridge send 'pay/sala ries.csv'"), fakemodel.Bash("bridge directives"), fakemodel.Bash("git status"), fakemodel.Text("Asked."))
	w.start().TG.Send("@shop look")
	for _, subject := range []string{"Read", "Grep", "bridge send", "bridge directives", "git status"} {
		request := w.TG.WaitButton(subject, "Deny")
		if labels := request.Labels(); len(labels) != 2 {
			t.Errorf("%s offers %q", subject, labels)
		}
		w.TG.Press(request, "Deny")
	}
	w.TG.WaitMessage("Asked.")
	if last := w.Model.Last(); last.Contains("FIGURES") || !last.Contains("holds code") || len(w.TG.Calls("sendDocument")) > 0 {
		t.Errorf("the wrong file was read or sent:\n%s", w.TG.Transcript())
	}
}

func TestAnAskRuleOutranksABuildsGrantOfAllCommands(t *testing.T) {
	w := newWorld(t)
	w.file(w.Model.ConfigDir, "settings.json", rules("ask", "Bash(touch *)"))
	w.Model.Script(fakemodel.Bash("echo 1 > one"), fakemodel.Bash("echo 2 > two"), fakemodel.Bash("ls && touch three"), fakemodel.Text("Ran."))
	w.start().TG.Send("build shop: run")
	first := w.TG.WaitButton("echo 1", "Deny")
	w.TG.Press(first, first.Labels()[len(first.Labels())-1])
	w.TG.Press(w.TG.WaitButton("touch three", "Deny"), "Deny")
	w.TG.WaitMessage("is done")
	if changed := w.GitIn(w.shop, "diff", "--name-only", "main", w.builds()[0].Worktree.Branch); changed != "one\ntwo" {
		t.Errorf("the build changed %q", changed)
	}
}

func TestABuildKnowsTheOwnersAttribution(t *testing.T) {
	w := newWorld(t)
	w.file(w.Model.ConfigDir, "settings.json", `{"attribution":{"commit":"Signed by Olive"}}`)
	w.start().build("build shop: write")
	if !w.Model.Wait(1).Contains("Signed by Olive") {
		t.Error("the model was not told")
	}
}
