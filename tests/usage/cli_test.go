// Package usage_test drives `bridge usage`, /usage and the budget through the built bridge.
package usage_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bridge/host/agent/quota"
	"bridge/tests/harness"
	"bridge/tests/transcripts"
)

func world(t *testing.T) *harness.World {
	t.Parallel()
	return harness.New(t)
}

func history(w *harness.World, spec transcripts.Spec) transcripts.History {
	spec.End = time.Now()
	made, err := transcripts.Write(w.Model.ConfigDir, spec)
	w.Must(err)
	return made
}

// reply is a transcript's line with as many tokens of each kind as n of the scripted model's replies have.
func reply(id string, age time.Duration, n int) string {
	return fmt.Sprintf(`{"type":"assistant","timestamp":%q,"sessionId":"s","message":{"id":%q,"model":"opus","usage":`+
		`{"input_tokens":%d,"output_tokens":%d,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d}}}`+"\n",
		time.Now().Add(-age).UTC().Format(time.RFC3339), id, 10*n, 20*n, 100*n, 1000*n)
}

func transcript(w *harness.World, lines ...string) {
	dir := filepath.Join(w.Model.ConfigDir, "projects", "app")
	w.Must(os.MkdirAll(dir, 0o700))
	w.Must(os.WriteFile(filepath.Join(dir, "s.jsonl"), []byte(strings.Join(lines, "")), 0o600))
}

func output(w *harness.World, args ...string) string {
	w.T.Helper()
	result := w.CLI(append([]string{"usage"}, args...)...)
	if result.Code != 0 {
		w.T.Fatalf("%+v", result)
	}
	return result.Stdout
}

func report(w *harness.World, args ...string) (r quota.Report) {
	w.T.Helper()
	w.Must(json.Unmarshal([]byte(output(w, append(args, "--json")...)), &r))
	return r
}

func TestCountingNeedsNoSettingsDatabaseOrCache(t *testing.T) {
	w := world(t)
	want := history(w, transcripts.Spec{Seed: 1, Files: 12, Messages: 300, Shuffle: true, Respell: true}).Totals
	check := func(when string) quota.Report {
		r := report(w)
		if got := (transcripts.Totals{
			Input: r.Total.Input, Output: r.Total.Output, CacheCreation: r.Total.CacheCreation, CacheRead: r.Total.CacheRead, Messages: r.Total.Messages,
		}); got != want {
			t.Errorf("%s the totals are %+v, want %+v", when, got, want)
		}
		return r
	}
	w.Write(".env", "TELEGRAM_CHAT_ID=\"unfinished\n\x00")
	check("with a broken .env")
	if r := check("in a rescan"); r.BytesRead != 0 || len(r.Problems) != 0 {
		t.Errorf("a rescan read %d bytes, with the problems %q", r.BytesRead, r.Problems)
	}
	w.Write("state/bridge.db", strings.Repeat("damaged ", 1000))
	w.Must(os.RemoveAll(w.Path("state/cache")))
	w.Write("state/cache", "not a folder")
	check("with a damaged database and no cache")
	w.Contains(output(w), "The cache was not saved", "the bridge's own share is missing")
}

func TestTheWindowAndWhatWasSkippedAreShown(t *testing.T) {
	w := world(t)
	w.Contains(output(w), "No use was found", "CLAUDE_CONFIG_DIR")
	noModel := strings.Replace(reply("c", time.Minute, 1), `"model":"opus",`, "", 1)
	transcript(w, reply("a", 8*24*time.Hour, 100), reply("b", 6*time.Hour, 10), noModel, reply("d", 0, 1)[:120])
	week := report(w, "--since", "7d")
	if all := report(w); all.Total.Input != 1110 || week.Total.Input != 110 || week.LastFiveHours.Input != 10 {
		t.Errorf("all is %+v, and the week %+v", all.Total, week)
	}
	text := output(w, "--since", "1w")
	w.Contains(text, "12,430", "Last 5 hours", "By day", "opus", "(unknown)", "app", "Skipped", "s.jsonl (unfinished lines: 1)")
	if strings.Contains(text, "%") || strings.Contains(text, "$") {
		t.Errorf("a percentage or a price was invented:\n%s", text)
	}
}

func TestACalibrationShowsPercentages(t *testing.T) {
	w := world(t)
	if result := w.CLI("usage", "calibrate", "20"); result.Code != 1 || !strings.Contains(result.Stderr, "no use") {
		t.Errorf("with no use: %+v", result)
	}
	transcript(w, reply("a", time.Hour, 10))
	w.Contains(output(w, "calibrate", "20%", "--resets-in", "2d"), "20% of the weekly quota", "11,300 tokens")
	transcript(w, reply("a", time.Hour, 10), reply("b", 0, 5))
	w.Contains(output(w), "Weekly quota: about 30% used, scaled from your reading", "resets")
	w.Contains(output(w, "calibrate", "off"), "forgotten")
	w.Contains(output(w), "Quota: not measured")
}

func TestBadArgumentsAreNamed(t *testing.T) {
	w := world(t)
	for args, want := range map[string]string{
		"--since lately": "--since", "--since 7x": "--since", "calibrate lots": "PERCENT", "calibrate 0": "above 0", "calibrate NaN": "above 0",
		"calibrate 101": "at most 100", "calibrate 5 --resets-in 8d": "within 7 days", "calibrate 5 --resets-in soon": "--resets-in",
	} {
		if result := w.CLI(strings.Fields("usage " + args)...); result.Code != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: %+v", args, result)
		}
	}
}
