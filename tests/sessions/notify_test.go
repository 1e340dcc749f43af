package sessions_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bridge/host/sessions"
	"bridge/tests/faketg"
)

func TestNotifyShowsItsTextAsItIs(t *testing.T) {
	w := started(t)
	for want, args := range map[string][]string{
		"[api] build *is* <done> a_b_c": {"build", "--session", "api", "*is* <done>", "--timeout=5", "a_b_c"},
		"[api] - one\n  - two -5":       {"--session=api", "- one\n  - two", "-5"},
		"[api] --force is gone":         {"--session", "api", "--", "--force", "is gone"},
		"[api] bold":                    {"--session", "api", "--markdown", "**bold**"},
	} {
		w.runs(0, "", append([]string{"notify"}, args...)...)
		if texts := w.TG.Texts(); texts[len(texts)-1] != want {
			t.Errorf("%q gave %q, want %q", args, texts[len(texts)-1], want)
		}
	}
}

func TestNotifyReadsStdinAndSplitsLongText(t *testing.T) {
	w := started(t)
	cmd := w.Command("notify", "--session", "api")
	cmd.Stdin = strings.NewReader("\uFEFF" + strings.Repeat("línea\n", 2000) + "end\r\n")
	w.ends(w.Spawn(cmd), 0, "")
	all := strings.Join(w.TG.Texts(), "\n")
	if !strings.HasPrefix(all, "[api] línea") || strings.Count(all, "línea") != 2000 || !strings.HasSuffix(all, "end") {
		t.Errorf("the chat has %d characters, starting %q", len(all), all[:20])
	}

	cmd = w.Command("notify", "--session", "api", "-")
	cmd.Stdin = strings.NewReader(strings.Repeat("x", sessions.MaxText))
	w.ends(w.Spawn(cmd), 0, "")
	if m := w.TG.WaitMessage("[api] xxx"); m.File == nil || len(m.File.Data) != sessions.MaxText {
		t.Error("the largest text did not come whole in a file")
	}
}

func TestBadUsageExitsWith2AndSendsNothing(t *testing.T) {
	w := started(t)
	for _, args := range [][]string{
		{"notify"}, {"notify", " "}, {"ask"}, {"notify", "hi", "--session"}, {"ask", "pay?", "--exatc", "PAY"},
		{"ask", "pay?", "--exact", ""}, {"ask", "pay?", "--exact", "PAY", "--choice", "no"}, {"ask", "pay?", "--choice", ""},
		{"listen", "--timeout", "soon"}, {"listen", "--timeout", "-1"}, {"listen", "--session", "a\nb"},
		{"listen", "--session", strings.Repeat("x", 256)},
	} {
		if w.runs(2, "", args...).Stderr == "" {
			t.Errorf("%q does not say what is wrong", args)
		}
	}
	huge := w.Command("notify")
	huge.Stdin = strings.NewReader(strings.Repeat("x", sessions.MaxText+1))
	w.Contains(w.ends(w.Spawn(huge), 2, "").Stderr, "--file")
	if texts := w.TG.Texts(); len(texts) > 0 {
		t.Errorf("the chat has %q", texts)
	}
}

func TestSessionsAreNamedByFlagVariableOrFolder(t *testing.T) {
	w := started(t)
	notifyIn := func(dir string, env ...string) {
		cmd := w.Command("notify", "hi")
		cmd.Dir, cmd.Env = dir, append(cmd.Env, env...)
		w.Must(os.MkdirAll(dir, 0o700))
		w.ends(w.Spawn(cmd), 0, "")
	}
	first, second := filepath.Join(t.TempDir(), "api"), filepath.Join(t.TempDir(), "api")
	notifyIn(first)
	notifyIn(second)
	w.Kill().Start()
	notifyIn(second)
	notifyIn(first)
	notifyIn(first, "TELEGRAM_SESSION=../../other")
	notifyIn(first, "TELEGRAM_NO_BROKER=Yes")
	want := []string{"[api] hi", "[api-2] hi", "[api-2] hi", "[api] hi", "[../../other] hi", "hi"}
	if got := w.TG.Texts(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNotifySendsAFile(t *testing.T) {
	w := started(t)
	w.Must(os.WriteFile(filepath.Join(w.Model.Home, "log.txt"), []byte("all green"), 0o600))
	w.runs(0, "", "notify", "--file", "log.txt", "--session", "ci", "the log")
	w.runs(0, "", "notify", "--file", "log.txt", "--session", "ci")
	for _, caption := range []string{"[ci] the log", "[ci]"} {
		if m := w.TG.Next(); m.Text != caption || m.File == nil || m.File.Name != "log.txt" || string(m.File.Data) != "all green" {
			t.Errorf("got %v, want the file under %q", m, caption)
		}
	}
	w.Contains(w.runs(1, "", "notify", "--file", "missing.txt").Stderr, "missing.txt")
}

func TestNotifyStoresWhileTelegramIsUnreachable(t *testing.T) {
	w := started(t)
	mend := w.TG.Fail("sendMessage", faketg.BadGateway())
	w.Contains(w.runs(0, "", "notify", "--session", "api", "later").Stderr, "stored")
	w.Kill()
	mend()
	w.Start().Settle()
	if w.count("[api] later") != 1 {
		t.Error(w.TG.Transcript())
	}
}

func TestARefusalForGoodExitsWith1(t *testing.T) {
	w := started(t)
	w.TG.Fail("sendMessage", faketg.Status(403, "Forbidden: bot was blocked by the user"))
	w.Contains(w.runs(1, "", "notify", "hi").Stderr, "blocked")
	w.Contains(w.runs(1, "", "ask", "there?").Stderr, "blocked")
	w.runs(0, "(no live sessions)\n", "sessions")
}

func TestNotifyOutlastsACrashWhileItWaitsForTelegram(t *testing.T) {
	w := started(t)
	mend := w.TG.Fail("sendMessage", faketg.Hang())
	p := w.spawn("notify", "--session", "api", "once")
	w.TG.WaitCall("sendMessage")
	w.Kill()
	w.TG.WaitCall("sendMessage")
	mend()
	w.ends(p, 0, "")
	if w.Settle(); w.count("[api] once") != 1 {
		t.Error(w.TG.Transcript())
	}
}

func TestFiltersSeeWhatKindOfMessageItIs(t *testing.T) {
	w := stopped(t)
	w.Lua(`
bridge.filter { name = "flags", on = "notified", run = function(n)
  n.options.text = table.concat({ n.session, n.text, tostring(n.report), tostring(n.voice) }, " ")
end }
bridge.filter { name = "mark", on = "send", run = function(o)
  o.text = o.text .. (o.origin and o.origin.unprompted and " unprompted" or " awaited")
end }`).Start()
	w.runs(0, "", "notify", "--session", "api", "--report", "--voice", "done")
	w.TG.WaitMessage("api done true true unprompted")
	w.ask("api", "go?")
	w.TG.WaitMessage("go? awaited")
}

func TestReportRepeatsTheLatestOneAndLeadsBackToItsSession(t *testing.T) {
	w := started(t)
	w.runs(0, "", "notify", "--session", "night", "--report", "3 *fixed*")
	w.runs(0, "", "notify", "--session", "other", "routine")
	w.Kill().Start()
	report := w.TG.WaitAfter(w.TG.Send("REPORT"), "Report from night")
	w.Contains(report.Text, "\n3 *fixed*")
	w.TG.Send("which ones?", faketg.ReplyTo(report))
	w.Contains(w.CLI("listen", "--session", "night", "--timeout", "30").Stdout, "which ones?\n")
}

func TestTheLongestReportAndCaptionComeAsFiles(t *testing.T) {
	w := started(t)
	cmd := w.Command("notify", "--session", "night", "--report", "--file", w.Write("workspace/chart.txt", "a chart"), "-")
	cmd.Stdin = strings.NewReader(strings.Repeat("<*>\n", 250_000))
	w.ends(w.Spawn(cmd), 0, "")
	w.TG.Send("REPORT")
	if w.Settle(); len(w.TG.Calls("sendDocument")) != 3 || len(w.TG.Calls("sendMessage")) > 1 {
		t.Errorf("%d files and %d messages were sent", len(w.TG.Calls("sendDocument")), len(w.TG.Calls("sendMessage")))
	}
}
