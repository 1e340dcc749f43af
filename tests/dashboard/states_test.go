package dashboard_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// row waits until the row of a card that holds title shows each of the texts, and opens it.
func (b browser) row(card, title string, texts ...string) {
	b.T.Helper()
	find := fmt.Sprintf("[...document.querySelectorAll('%s details')].findLast(row => row.querySelector('.clip').textContent.includes(%q))", card, title)
	b.Eventually("the row "+title, func() bool { return b.eval("!!"+find) == "true" })
	b.eval("(document.querySelector('.seen')?.classList.remove('seen'), " + find + ".open = true, " + find + ".classList.add('seen'))")
	b.see(".seen", texts...)
}

func phone(w *harness.World) browser {
	b := browse(w)
	b.do(chromedp.EmulateViewport(390, 800))
	return b
}

func TestWhatWaitsForTheOwnerComesFirst(t *testing.T) {
	w := world(t).WithClaude().Lua(`bridge.command { name = "pick", run = function() bridge.ask { text = "Tea or coffee?", choices = { "tea" } } end }
		bridge.filter { name = "thrift", on = "start", run = function(run) return run.prompt:find("dear") and "Too dear." or nil end }`).Start()
	b := phone(w)
	w.TG.WaitAfter(w.TG.Send("something dear"), "Too dear.")
	b.row("#messages", "something dear", "Refused")

	w.TG.Send("/pick")
	b.see("#needs", "(1)", "Tea or coffee?")
	b.eval(`(window.focused = document.querySelector("#messages summary"), focused.focus())`)
	todo := fakemodel.Tool("TodoWrite", fakemodel.Input{"todos": []fakemodel.Input{{"content": "Tidy up", "status": "in_progress", "activeForm": "Tidying"}}})
	w.Model.Script(todo, fakemodel.Tool("Glob", fakemodel.Input{"pattern": "*.log"}), fakemodel.Bash("rm old.log"))
	w.TG.Send("clear the logs")
	b.see("#health", "Needs you (2)")
	b.want("document.activeElement === focused", "true")
	b.see("#needs", "rm old.log")
	b.row("#now", "clear the logs", "Needs you", "Tidy up", "Glob *.log", "Bash rm old.log")
	b.row("#messages", "clear the logs", "Needs you")
	b.Eventually("the tokens of a run that has not ended", func() bool {
		return b.eval("(countedAt = 0, /the bridge 3.3.*Other use 0/s.test(document.querySelector('#week').innerText))") == "true"
	})
	b.everyLook("asking")

	w.TG.Send("and the rest")
	b.row("#now", "and the rest", "Waiting")
	w.TG.Send("/stop")
	b.row("#messages", "and the rest", "Stopped")
	b.see("#health", "Healthy")

	w.TG.Fail("sendMessage", faketg.Status(403, "Forbidden: bot was blocked by the user"))
	w.CLI("notify", "the tests pass") // nothing is kept of what answers nobody
	b.see("#health", "Blocked")
	w.TG.Send("/status")
	b.row("#messages", "/status", "Not delivered")
}

func TestABuildShowsWhatCameOfIt(t *testing.T) {
	w := world(t).WithClaude()
	w.WithShop()
	w.Lua(`bridge.settings.projects = { shop = { check = "node cart.test.js" } }
		bridge.filter { name = "yes", on = "request", run = function() return { allow = true } end }`).Start()
	b := phone(w)
	w.Model.Script(fakemodel.Tool("Write", fakemodel.Input{"file_path": "<b>.js", "content": "<img src=x>\n"}))
	report := w.TG.WaitAfter(w.TG.Send("build shop: add a picture"), "Swipe to go on")
	b.row("#builds", "add a picture", "Check failed", "bridge/add-a-picture", "node cart.test.js", "AssertionError", "<b>.js")
	b.row("#builds", "<b>.js", "+<img src=x>")
	b.see("#breakdown", "shop")
	b.want("document.querySelectorAll('main img, main b').length + document.querySelector('#breakdown').innerText.includes('add-a')", "0")
	b.everyLook("build")

	w.TG.Press(report, "Discard")
	w.TG.Press(w.TG.WaitFor(func(m faketg.Message) bool { return m.ID > report.ID && len(m.Buttons) > 0 }), "Discard")
	b.row("#builds", "add a picture", "Discarded")
	w.TG.WaitAfter(w.TG.Send("/builds"), "was discarded")

	w.Model.Handle(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Error(400, "that model is retired") })
	w.TG.Send("build shop: try again")
	b.row("#builds", "try again", "Rejected", "that model is retired")
}

func TestThePageOwnsUpToWhatItDoesNotKnow(t *testing.T) {
	w := world(t).Start()
	b := phone(w)
	_, err := chromedp.Call(b.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: `Object.defineProperty(window, "localStorage", { get() { throw new Error("blocked") } })`,
	})
	w.Must(err)
	b.do(chromedp.Navigate(address(w).String()))
	b.see("body", "Healthy", "show no use")

	w.Write("lua/init.lua", `error("broken\n" .. string.rep("line\n", 150))`)
	b.see("#errors", "Open")
	b.want("document.querySelector('#errors').offsetHeight < 200 && document.querySelector('#alerts').offsetHeight < 300", "true")
	w.Lua("")
	b.see("#errors", "Edited since")

	b.eval(`(window.real = fetch, fetch = (path, options) => path === "/usage.json" ? Promise.reject(new Error("x")) : real(path, options), countedAt = 0)`)
	b.see("#week", "The latest count failed")
	w.Stop()
	b.see("#health", "Offline")
	b.want("/Failed to fetch|up \\d/.test(document.body.innerText)", "false")
}
