package transcripts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"bridge/host/agent/usage"
	"bridge/tests/must"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const noon = "2026-01-10T12:00:00Z"

// reply is a line of session s1 with one input token.
func reply(id, at string, output int) string {
	return fmt.Sprintf(`{"type":"assistant","timestamp":%q,"sessionId":"s1","message":{"id":%q,"model":"opus","usage":{"input_tokens":1,"output_tokens":%d}}}`+"\n", at, id, output)
}

func with(line, fields string) string { return strings.TrimSuffix(line, "}\n") + "," + fields + "}\n" }

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func scratch(t testing.TB) usage.Options {
	return usage.Options{
		ConfigDirs: []string{t.TempDir()}, CacheDir: t.TempDir(),
		Now: time.Date(2026, 1, 10, 13, 0, 0, 0, time.UTC), Zone: time.UTC,
	}
}

func write(t testing.TB, opts usage.Options, name string, lines ...string) string {
	t.Helper()
	path := filepath.Join(opts.ConfigDirs[0], "projects", name)
	must.Do(os.MkdirAll(filepath.Dir(path), 0o700))
	must.Do(os.WriteFile(path, []byte(strings.Join(lines, "")), 0o600))
	return path
}

func appendTo(t testing.TB, path, text string) {
	t.Helper()
	f, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	must.Do(err)
	_, err = f.WriteString(text)
	must.Do(errors.Join(err, f.Close()))
}

func scan(t testing.TB, opts usage.Options) *usage.Report {
	t.Helper()
	report, err := Scan(t.Context(), opts)
	must.Do(err)
	return report
}

// outputs renders rows as "name=output tokens".
func outputs(rows []usage.Row) string {
	var parts []string
	for _, row := range rows {
		parts = append(parts, fmt.Sprintf("%s=%d", row.Name, row.Tokens.Output))
	}
	return strings.Join(parts, " ")
}

func labelOutputs(r *usage.Report) string {
	var rows []usage.Row
	for _, share := range r.Labels {
		rows = append(rows, usage.Row{Name: share.Name, Tokens: share.Total})
	}
	return outputs(rows)
}

func always(label string) []usage.Label {
	return []usage.Label{{Name: label, Span: usage.Span{To: math.MaxInt64}}}
}

func TestRecordedSessions(t *testing.T) {
	r := scan(t, usage.Options{ConfigDirs: []string{"testdata", "./testdata"}, Labels: map[string][]usage.Label{
		"45e78074-df6f-4ed8-87ce-f34d8d7ac7fc": always("chat"), "4ccfff3c-a22d-4a1d-aeee-a7ff6308e7f8": always("fork"),
	}})
	total, err := json.Marshal(r.Total)
	must.Do(err)
	equal(t, "total", string(total),
		`{"input_tokens":60,"output_tokens":120,"cache_creation_input_tokens":600,"cache_read_input_tokens":6000,"total_tokens":6780,"messages":6}`)
	equal(t, "projects", outputs(r.Projects), "/home/user/work=120")
	equal(t, "models", outputs(r.Models), "claude-opus-5-6=120")
	equal(t, "a fork pays only for its own reply", labelOutputs(r), "chat=100 fork=20")
	equal(t, "files and skips", []int{r.Files, r.SkippedCount}, []int{3, 0})
}

func TestCounting(t *testing.T) {
	a := reply("a", noon, 5)
	for name, c := range map[string]struct {
		parent, subagent string
		output           int64
		skipped          string
	}{
		"growing output":      {parent: reply("a", noon, 3) + reply("a", noon, 159), output: 159},
		"largest comes first": {parent: reply("a", noon, 159), subagent: a, output: 159},
		"replayed":            {parent: a, subagent: with(a, `"requestId":"other"`), output: 5},
		"estimated prompt":    {parent: strings.NewReplacer(`"usage"`, `"stop_reason":null,"usage"`, `:1,`, `:0,`).Replace(a) + a, output: 5},
		"subagent":            {parent: a, subagent: reply("b", noon, 2), output: 7},
		"no id":               {parent: reply("", noon, 2) + reply("", noon, 2), output: 4},
		"synthetic":           {parent: strings.Replace(a, "opus", "<synthetic>", 1)},
		"in a tool's result":  {parent: with(`{"type":"user"}`+"\n", `"toolUseResult":`+strings.TrimSpace(a))},
		"in a tool's text":    {parent: fmt.Sprintf(`{"type":"user","message":{"content":%q}}`+"\n", a)},
		"in a tool's input":   {parent: strings.Replace(a, `"id"`, `"content":[{"input":{"usage":{"output_tokens":99}}}],"id"`, 1), output: 5},
		"no final newline":    {parent: strings.TrimSpace(a), output: 5},
		"harmless noise":      {parent: "\n\x00\x00\nhello\n" + `{"type":"user","mess` + "\n" + a, output: 5},
		"half written":        {parent: a + a[:60], output: 5, skipped: "unfinished 1"},
		"cut short":           {parent: a[:60] + "\n" + a[:len(a)-2] + "\n" + a, output: 5, skipped: "malformed 2"},
		"glued to a stump":    {parent: `{"type":"user","text":"ab` + a, skipped: "malformed 1"},
		"no time":             {parent: reply("a", "soon", 5), skipped: "malformed 1"},
		"impossible counts":   {parent: reply("a", noon, -5) + strings.Replace(a, ":5", ":99999999999999999999", 1), skipped: "malformed 2"},
	} {
		t.Run(name, func(t *testing.T) {
			opts := scratch(t)
			write(t, opts, "p/s1.jsonl", c.parent)
			write(t, opts, "p/s1/subagents/agent-1.jsonl", c.subagent)
			for _, pass := range []string{"first scan", "rescan"} {
				r := scan(t, opts)
				skipped := ""
				for _, s := range r.Skipped {
					skipped += fmt.Sprint(s.Reason, " ", s.Lines)
				}
				equal(t, pass, []any{r.Total.Output, skipped}, []any{c.output, c.skipped})
			}
		})
	}
}

func TestWindowDaysAndLabels(t *testing.T) {
	opts := scratch(t)
	opts.Zone, opts.Since = time.FixedZone("Auckland", 13*3600), opts.Now.AddDate(0, 0, -7)
	opts.Labels = map[string][]usage.Label{"s1": always("chat")}
	write(t, opts, "p/s1.jsonl", reply("old", "2026-01-03T12:59:59Z", 1000), reply("a", "2026-01-10T07:59:59Z", 1),
		reply("b", "2026-01-10T10:59:59Z", 2), reply("c", "2026-01-10T20:00:00+09:00", 4), with(reply("d", noon, 8), `"sessionId":"s2"`))
	r := scan(t, opts)
	equal(t, "days", outputs(r.Days), "2026-01-10=3 2026-01-11=12")
	equal(t, "label's days", outputs(r.Labels[0].Days), "2026-01-10=3 2026-01-11=4")
	equal(t, "sums", []int64{r.Total.Output, r.LastFiveHours.Output, r.Labelled.Total.Output, r.Labelled.LastFiveHours.Output}, []int64{15, 14, 7, 6})

	opts.Since = opts.Now.Add(-time.Hour)
	r = scan(t, opts)
	equal(t, "a short window keeps five hours", []int64{r.Total.Output, r.LastFiveHours.Output}, []int64{8, 14})
}

func TestLabelsAndSpansTakeOnlyTheirStretchOfTime(t *testing.T) {
	opts := scratch(t)
	hours := func(from, to int) usage.Span {
		return usage.Span{From: opts.Now.Add(time.Duration(from) * time.Hour).UnixMilli(), To: opts.Now.Add(time.Duration(to) * time.Hour).UnixMilli()}
	}
	opts.Since, opts.Spans = opts.Now.Add(-4*time.Hour), []usage.Span{hours(-48, -3), hours(-1, 0)}
	opts.Labels = map[string][]usage.Label{"s1": {{Name: "chat", Span: hours(-4, -3)}, {Name: "swipe", Span: hours(-1, 0)}}}
	write(t, opts, "p/s1.jsonl", reply("old", "2026-01-09T12:00:00Z", 1), reply("a", "2026-01-10T10:00:00Z", 2),
		reply("at the keyboard", "2026-01-10T11:00:00Z", 4), reply("b", noon, 8), reply("b", noon, 8))
	r := scan(t, opts)
	equal(t, "labels", labelOutputs(r), "swipe=8 chat=2")
	equal(t, "spans and total", []int64{r.Spans[0].Output, r.Spans[1].Output, r.Total.Output}, []int64{3, 8, 14})
}

func TestProjectsAreNamedByTheirDirectory(t *testing.T) {
	opts := scratch(t)
	write(t, opts, "-a---/1.jsonl", with(reply("a", noon, 3), `"cwd":"/a/日本/src"`))
	write(t, opts, "-a---/2.jsonl", with(reply("b", noon, 2), `"cwd":"/a/中国"`))
	write(t, opts, "C--my-app/3.jsonl", with(reply("c", noon, 4), `"cwd":"C:\\my app\\src"`))
	write(t, opts, "-b/4.jsonl", reply("d", noon, 1))
	equal(t, "projects", outputs(scan(t, opts).Projects), `C:\my app=4 /a/日本=3 /a/中国=2 -b=1`)
}

func TestOldFilesAreNotRead(t *testing.T) {
	opts := scratch(t)
	old := opts.Now.AddDate(0, 0, -8)
	must.Do(os.Chtimes(write(t, opts, "p/old.jsonl", reply("a", old.Format(time.RFC3339), 5)), old, old))
	week := opts
	week.Since = opts.Now.AddDate(0, 0, -7)
	equal(t, "bytes read", scan(t, week).BytesRead, 0)

	scan(t, opts)
	write(t, opts, "p/new.jsonl", reply("b", noon, 1))
	equal(t, "the week", scan(t, week).Total.Output, 1)
	r := scan(t, opts)
	equal(t, "a short scan evicts nothing", []int64{r.Total.Output, r.BytesRead}, []int64{6, 0})
}

func TestUnreadableFileIsReported(t *testing.T) {
	opts := scratch(t)
	dir := filepath.Dir(write(t, opts, "p/good.jsonl", reply("a", noon, 5)))
	for i := range maxSkips + 1 {
		if err := os.Symlink(dir, filepath.Join(dir, fmt.Sprint(i, ".jsonl"))); err != nil {
			t.Skip("cannot make links:", err)
		}
	}
	r := scan(t, opts)
	equal(t, "output and skips", []int{int(r.Total.Output), r.SkippedCount, len(r.Skipped)}, []int{5, maxSkips + 1, maxSkips})
	equal(t, "skip", r.Skipped[0], usage.Skip{Path: filepath.Join(dir, "0.jsonl"), Reason: usage.SkipUnreadable, Error: "not a regular file"})
}

func TestHugeLinesNeedLittleMemory(t *testing.T) {
	opts := scratch(t)
	const n = 1 << 20
	write(t, opts, "p/s1.jsonl",
		with(reply("a", noon, 1), `"text":"`+strings.Repeat(`some \"text\u00e9\n`, n)+`"`),
		`{"lines":[`+strings.Repeat(`"x",12 ,`, n)+`0],`+reply("b", noon, 2)[1:],
		strings.Repeat("[", 8*n)+"\n", reply("c", noon, 4))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r := scan(t, opts)
	runtime.ReadMemStats(&after)
	equal(t, "output and skips", []int{int(r.Total.Output), r.SkippedCount}, []int{7, 1})
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func TestNothingToScan(t *testing.T) {
	report, err := json.Marshal(scan(t, usage.Options{ConfigDirs: []string{filepath.Join(t.TempDir(), "absent")}}))
	must.Do(err)
	if strings.Contains(string(report), "null") || !strings.Contains(string(report), `"skipped":[]`) {
		t.Errorf("got %s", report)
	}
	if _, err := Scan(t.Context(), usage.Options{}); !errors.Is(err, errNoConfigDir) {
		t.Errorf("without a folder: %v", err)
	}
}

func TestCancelledScanGivesNoReport(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r, err := Scan(ctx, usage.Options{ConfigDirs: []string{"testdata"}}); r != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", r, err)
	}
}
