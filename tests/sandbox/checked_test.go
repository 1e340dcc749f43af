package sandbox_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/tools"
)

func TestANodeFixIsCheckedAndMergedInOneMessageAndTwoTaps(t *testing.T) {
	w := newWorld(t)
	for name, content := range map[string]string{
		"cart.test.js":               "require('same')(require('./cart').total(2, 3), +require('fs').readFileSync('.env', 'utf8').slice(4))\n",
		"node_modules/same/index.js": "module.exports = require('assert').strictEqual\n",
		".env":                       "SUM=5\n",
	} {
		w.WriteAt(filepath.Join(w.shop, name), content)
	}
	w.GitIn(w.shop, "commit", "--quiet", "--all", "--message=Test with a package")
	w.Lua(`bridge.settings.projects = { shop = { check = "npm test", copy = { ".env" } } }`).Start()
	w.Model.Script(bash("sed -i.bak 's/a - b/a * b/' cart.js && rm cart.js.bak"), fakemodel.Text("✅ All tests pass."),
		bash(`cat "$BRIDGE_HOME"/media/build-*/check.log; echo 'exports.total = (a, b) => a + b' >cart.js`),
		fakemodel.Text("It adds now.\n```commit\nAdd the cart's items up\n```"))

	report := w.TG.WaitAfter(w.TG.Send("build shop: the total is wrong, pls fix"), "It adds now.")
	if !strings.HasPrefix(report.Text, "✅ Build 1 in shop is done.\nCheck passed: npm test") || strings.Contains(report.Text, "node_modules") {
		t.Errorf("the report says:\n%s", report.Text)
	}
	if returned := w.Model.Requests()[2]; !returned.Contains("check.log") || returned.Contains("6 !== 5") || !w.Model.Last().Contains("6 !== 5") {
		t.Error("the failure did not reach the agent, or not as a tool's output")
	}
	w.TG.Press(report, "Merge")
	w.TG.Press(w.TG.WaitMessage("into main in shop?"), "Merge")
	w.TG.WaitMessage("Merged bridge/")
	if got := w.GitIn(w.shop, "show", "--format=%s", "--name-only", "main"); got != "Add the cart's items up\n\ncart.js" || w.approvals() != 0 {
		t.Errorf("main has %q after:\n%s", got, w.TG.Transcript())
	}

	w.Model.Script(bash("node cart.test.js && echo it $((2+3))"), fakemodel.Text("Because it is a sum."))
	answer := w.TG.WaitAfter(w.TG.Send("why?", faketg.ReplyTo(report)), "Because it is a sum.")
	if answer.Text != "Because it is a sum." || !w.Model.Last().Contains("it 5") {
		t.Errorf("the follow-up lacked its files, or says:\n%s", answer.Text)
	}
}

func TestSetupAndCheckAreContainedAndAFailureGoesBackTwice(t *testing.T) {
	w := newWorld(t)
	tools.Need(t, "curl")
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "package") }))
	defer registry.Close()
	// Only the remote has the branch, and it has not been fetched.
	remote := filepath.Join(t.TempDir(), "remote")
	w.GitIn(w.shop, "clone", "--quiet", w.shop, remote)
	w.GitIn(remote, "checkout", "--quiet", "-b", "theirs")
	w.WriteAt(filepath.Join(remote, "check.sh"), fmt.Sprintf(`touch litter '%[1]s/escaped'
		echo "<$(cat fetched .env.local .env '%[1]s/.env' 2>/dev/null)$ANTHROPIC_API_KEY>"; exit 3`, w.shop))
	w.GitIn(remote, "add", ".")
	w.GitIn(remote, "commit", "--quiet", "--message=Add a check")
	w.GitIn(w.shop, "remote", "add", "origin", remote)
	w.WriteAt(filepath.Join(w.shop, ".env"), "+secret")
	fetch := "curl -s --noproxy '' " + registry.URL
	w.Lua(fmt.Sprintf(`bridge.settings.projects.shop = { setup = "%s; %s >fetched; printf +made >.env.local", check = "sh check.sh" }`, fetch, fetch)).Start()
	w.Model.Script(bash("echo 1 >new"), fakemodel.Text("✅ One."), fakemodel.Text("✅ Two."), fakemodel.Text("✅ Three."))

	w.TG.Send("build shop from theirs: add a file")
	w.TG.Press(w.waitApproval(registry.Listener.Addr().String()), "Allow")
	report := w.TG.WaitMessage("Three.")
	w.Contains(report.Text, "❌ Build 1", "sh check.sh exited with 3", "<package+made>", "from origin/theirs", "Update new", "1 file changed")
	if strings.Contains(report.Text, "✅") || exists(w.shop, "escaped") || w.approvals() != 1 || len(w.Model.Requests()) != 4 {
		t.Errorf("after %d requests:\n%s", len(w.Model.Requests()), w.TG.Transcript())
	}

	w.TG.Press(report, "Give builds .env")
	w.Contains(w.TG.WaitMessage("Build 2 in shop failed its check").Text, "<package+made+secret>", "1 file changed")

	w.TG.Press(report, "Merge")
	w.TG.Press(w.TG.WaitMessage("theirs is made here, from origin/theirs"), "Merge")
	w.TG.WaitMessage("Merged bridge/")
	w.Contains(w.GitIn(w.shop, "show", "--name-only", "theirs"), "Update new")
}
