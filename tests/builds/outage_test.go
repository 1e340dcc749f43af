package builds_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"bridge/tests/fakemodel"
)

func TestABuildThatALimitCutOffGoesOnFromThereAfterACrash(t *testing.T) {
	w := newWorld(t)
	w.Env = append(slices.DeleteFunc(w.Env, func(v string) bool { return strings.HasPrefix(v, "ANTHROPIC_API_KEY=") }),
		"CLAUDE_CODE_OAUTH_TOKEN=dummy-token")
	var spent atomic.Bool
	spent.Store(true)
	resets := time.Now().Add(time.Hour)
	w.Model.Handle(func(r fakemodel.Request) fakemodel.Reply {
		switch {
		case spent.Load():
			return fakemodel.UsageLimit(resets)
		case !r.Contains("cut you off"):
			return fakemodel.Echo(r)
		case !r.Contains("new.txt"):
			return fakemodel.Text("the session is lost")
		case !r.Contains("more.txt"):
			return write("more.txt")
		}
		return fakemodel.Text("both are written")
	})
	b, _ := w.start().build("build shop: write two files")
	notice := w.TG.WaitMessage("All work waits")
	w.TG.Send("and a question")
	w.Kill().Start()
	spent.Store(false)
	w.TG.Press(notice, "Try now")
	w.Contains(w.TG.WaitMessage("is done").Text, "2 files changed", "both are written")
	w.TG.WaitMessage("echo: and a question")
	w.wrappedUp(b)
	if w.count("did not finish") > 0 {
		t.Errorf("the build has two reports:\n%s", w.TG.Transcript())
	}
}
