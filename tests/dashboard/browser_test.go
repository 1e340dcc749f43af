package dashboard_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"bridge/tests/harness"
	"bridge/tests/tools"
)

var screenshots = flag.String("screenshots", "", "a folder to save the page's pictures in")

// browser is one tab of a headless Chromium.
type browser struct {
	*harness.World
	ctx context.Context
}

func browse(w *harness.World) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(tools.Need(w.T, "chromium")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("lang", "en-US"), chromedp.WSURLReadTimeout(harness.Patience))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	w.T.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	w.T.Cleanup(closeTab)
	b := browser{w, ctx}
	b.do(chromedp.Navigate(address(w).String()))
	return b
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.T.Helper()
	b.Must(chromedp.Do(b.ctx, actions...))
}

func (b browser) eval(expression string) string {
	b.T.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	b.Must(err)
	return result
}

// see waits until an element shows each of the texts.
func (b browser) see(selector string, texts ...string) {
	b.T.Helper()
	var shown string
	defer func() {
		if b.T.Failed() {
			b.T.Logf("%s shows %q", selector, shown)
		}
	}()
	for _, text := range texts {
		b.Eventually(text, func() bool {
			// It fails while the page is being replaced.
			shown, _ = chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).innerText", selector)))
			return strings.Contains(shown, text)
		})
	}
}

func (b browser) want(expression, want string) {
	b.T.Helper()
	if got := b.eval(expression); got != want {
		b.T.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// everyLook checks the page at each width and in both schemes.
func (b browser) everyLook(name string) {
	b.T.Helper()
	for device, width := range map[string]int64{"small": 320, "phone": 390, "desktop": 1120} {
		for scheme, background := range map[string]string{"light": "rgb(244, 245, 247)", "dark": "rgb(14, 17, 22)"} {
			b.do(chromedp.EmulateViewport(width, 800, chromedp.EmulateScale(2)))
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			b.Must(err)
			b.want("document.documentElement.scrollWidth", fmt.Sprint(width))
			b.want("[...document.querySelectorAll('.card')].filter(card => card.scrollWidth > card.clientWidth).map(card => card.id)", "")
			b.want("getComputedStyle(document.body).backgroundColor", background)
			if *screenshots != "" {
				picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
				b.Must(err)
				b.Must(os.WriteFile(filepath.Join(*screenshots, name+"-"+device+"-"+scheme+".png"), picture, 0o600))
			}
		}
	}
}

func TestAnEmptyPageHelpsAndThenFollowsTheBot(t *testing.T) {
	w := world(t).WithFakeAgent().Start()
	b := browse(w)
	b.see("body", "Healthy", "Write anything to your bot", "Not measured", "show no use", "build PROJECT: task", "remind me")
	b.want("/[%$]/.test(document.body.innerText)", "false")
	b.everyLook("empty")

	markup := `<img src=x onerror="document.title='run'"><script>document.title='run'</script>`
	w.TG.Send(markup + strings.Repeat("W", 300))
	b.see("#messages", markup, "Answered")
	b.do(chromedp.Click(chromedp.CSS("#messages summary")))
	b.see("#messages details[open]", "Route", "Delivered")

	w.TG.Send("fake:wait")
	b.see("#now", "fake:wait", "Running")
	w.TG.Send("next in line")
	b.see("#now", "next in line", "Waiting")
	b.see("#messages details[open]", markup)
	b.want("document.title + document.querySelectorAll('main img, main script').length", "bridge0")

	w.TG.Send("PAUSE")
	w.Write("lua/init.lua", `error("<b>broken</b>")`)
	b.see("#health", "Paused")
	b.see("#alerts", "RESUME", "init.lua:1: <b>broken</b>")
	b.see("#errors", "init.lua:1: <b>broken</b>")
	b.everyLook("trouble")
	b.want("performance.getEntriesByType('resource').filter(r => !r.name.startsWith(location.origin) || r.name.includes('key')).length", "0")

	w.Stop()
	b.see("body", "Offline", "does not answer")
}

func TestTheKeyLeavesTheAddressBarAndSurvivesAReload(t *testing.T) {
	w := world(t).Start()
	b := browse(w)
	b.see("#health", "Healthy")
	b.want("location.search + location.hash + document.cookie", "")
	b.eval("(document.body.replaceChildren(), location.reload())")
	b.see("#health", "Healthy")
	b.want("location.search", "")

	address(w, "--new-key")
	b.see("body", "needs its key")
	b.want("location.search + localStorage.length", "0")
	b.everyLook("locked")
}

func TestAHiddenPageAsksForNothing(t *testing.T) {
	b := browse(world(t).Start())
	b.see("body", "Healthy", "Not measured")
	// The page's next look comes to nothing, and leaves no further one planned.
	b.eval(`Object.defineProperty(document, "hidden", { value: true, configurable: true })`)
	b.Eventually("the last request", func() bool { return b.eval("asking") == "false" })
	b.eval(`(window.calls = [], fetch = () => calls.push("fetch"), setTimeout = () => calls.push("timer"), refresh())`)
	b.want("calls", "")
	b.eval(`(delete document.hidden, document.dispatchEvent(new Event("visibilitychange")))`)
	b.want("calls[0]", "fetch")
}
