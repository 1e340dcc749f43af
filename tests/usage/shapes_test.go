package usage_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"bridge/tests/harness"
	"bridge/tests/tools"
)

// line is a reply of 10 tokens, after each of the old texts in edits is replaced by the one that follows it.
func line(edits ...string) string {
	return strings.NewReplacer(edits...).Replace(`{"type":"assistant","timestamp":"2026-03-01T10:00:00.000Z","sessionId":"s","requestId":"r1",`+
		`"message":{"id":"m1","model":"claude-sonnet-4-5","usage":{"input_tokens":4,"output_tokens":6}}}`) + "\n"
}

func withUsage(fields string) string { return line(`"output_tokens":6`, `"output_tokens":6,`+fields) }

func progress(reply string) string {
	return `{"type":"progress","sessionId":"s","data":{"type":"agent_progress","message":` + strings.TrimSpace(reply) + "}}\n"
}

func keep(w *harness.World, configDir string, files ...string) {
	dir := filepath.Join(configDir, "projects", "app")
	w.Must(os.MkdirAll(dir, 0o700))
	for i, content := range files {
		w.Must(os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".jsonl")), []byte(content), 0o600))
	}
}

const advisor = `{"type":"advisor_message","model":"claude-opus-4-6","input_tokens":50000,"output_tokens":700}`

var (
	advised = withUsage(`"iterations":[{"type":"message","input_tokens":4,"output_tokens":6},` + advisor + `]`)
	parts   = `"cache_creation":{"ephemeral_5m_input_tokens":100,"ephemeral_1h_input_tokens":200}`
	replay  = line(`"r1"`, `"r2","isSidechain":true`, `:4`, `:5000`)
	later   = []string{`"requestId":"r1",`, ``, `:00.000Z`, `:01.000Z`}
)

// shapes are transcripts with their tokens, and with ccusage's count where that is another.
var shapes = map[string]struct {
	files         []string
	want, ccusage int64
}{
	"an advisor":                    {files: []string{advised}, want: 50710},
	"two advisors":                  {files: []string{withUsage(`"iterations":[` + advisor + `,` + advisor + `]`)}, want: 101410},
	"an advisor in each copy":       {files: []string{line() + advised + advised, advised}, want: 50710},
	"a subagent's progress":         {files: []string{progress(line())}, want: 10},
	"a subagent's advisor":          {files: []string{progress(advised)}, want: 50710, ccusage: 10},
	"progress and its own file":     {files: []string{progress(line()), line(`"r1"`, `"r1","isSidechain":true`)}, want: 10},
	"cache writes only in parts":    {files: []string{withUsage(parts)}, want: 310},
	"cache writes also in parts":    {files: []string{withUsage(`"cache_creation_input_tokens":300,` + parts)}, want: 310},
	"no type":                       {files: []string{line(`"type":"assistant",`, ``)}, want: 10},
	"no ids":                        {files: []string{strings.Repeat(line(`"id":"m1",`, ``, `"requestId":"r1",`, ``), 2)}, want: 20},
	"a side question's replay":      {files: []string{replay, line(), replay}, want: 10},
	"a gateway's one id":            {files: []string{line() + line("r1", "r2") + line("r1", "r3"), line("r1", "r2")}, want: 30},
	"one id and no request ids":     {files: []string{line(later[:2]...) + line(append(later, `:4`, `:14`)...)}, want: 30},
	"two blocks and no request ids": {files: []string{line(later[:2]...) + line(later...)}, want: 10, ccusage: 20},
	"a model that declined midway": {
		files: []string{withUsage(`"iterations":[{"type":"message","model":"a","input_tokens":7000},` +
			`{"type":"message","model":"b","input_tokens":90,"output_tokens":10},` +
			`{"type":"fallback_message","model":"claude-sonnet-4-5","input_tokens":4,"output_tokens":6}]`)}, want: 110, ccusage: 10,
	},
	"a compaction by the API": {
		files: []string{withUsage(`"iterations":[{"type":"compaction","input_tokens":900,"output_tokens":100}]`)}, want: 1010, ccusage: 10,
	},
}

func TestEveryShapeOfRecordCounts(t *testing.T) {
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			keep(w, w.Model.ConfigDir, shape.files...)
			if first, again := report(w).Total.Total, report(w).Total.Total; first != shape.want || again != shape.want {
				t.Errorf("counted %d and then %d, want %d", first, again, shape.want)
			}
			cmd := exec.Command(tools.Need(t, "ccusage"), "claude", "daily", "--offline", "--json")
			cmd.Env, cmd.Dir = w.Env, w.Model.Home
			out, err := cmd.Output()
			w.Must(err)
			var theirs struct{ Totals struct{ TotalTokens int64 } }
			w.Must(json.Unmarshal(out, &theirs))
			if got := theirs.Totals.TotalTokens; got != shape.want && (shape.ccusage == 0 || got != shape.ccusage) {
				t.Errorf("ccusage counts %d", got)
			}
		})
	}
}

func TestAnAdvisorCountsUnderItsOwnModel(t *testing.T) {
	w := world(t)
	keep(w, w.Model.ConfigDir, advised)
	if text := output(w); !regexp.MustCompile(`50,700 +1 +claude-opus-4-6\n.* 10 +1 +claude-sonnet-4-5`).MatchString(text) {
		t.Error(text)
	}
}

func TestACacheFromOtherRulesOfCountingIsNotUsed(t *testing.T) {
	w := world(t)
	keep(w, w.Model.ConfigDir, advised)
	report(w)
	caches, _ := filepath.Glob(w.Path("state/cache/usage-*")) // the pattern is valid
	data, err := os.ReadFile(caches[0])
	w.Must(err)
	_, entries, _ := strings.Cut(string(data[:len(data)-crc32.Size]), "\n")
	old := []byte("bridge usage cache 1\n" + entries)
	w.Must(os.WriteFile(caches[0], binary.LittleEndian.AppendUint32(old, crc32.ChecksumIEEE(old)), 0o600))
	if r := report(w); r.BytesRead == 0 || r.Total.Total != 50710 {
		t.Errorf("read %d bytes and counted %d", r.BytesRead, r.Total.Total)
	}
}

func TestEveryConfigFolderIsReadOnce(t *testing.T) {
	w := world(t)
	in := func(name string) string { return filepath.Join(w.Model.Home, name) }
	for dir, tokens := range map[string]string{".claude": "1", ".config/claude": "10", "xdg/claude": "100", "work": "1000", "a,b": "10000"} {
		keep(w, in(dir), line(`"id":"m1",`, ``, `:4`, `:0`, `:6`, `:`+tokens)) // with no id, a second reading would count again
	}
	for _, c := range []struct {
		config, xdg string
		want        int64
	}{
		{"", "", 11},
		{"", in("xdg"), 101},
		{in("work"), in("xdg"), 1000},
		{in("work") + ", " + in(".claude") + "," + in("missing") + ",", "", 1001},
		{"~/work," + in("work") + "," + in("xdg/claude/projects"), "", 1100},
		{in("a,b"), "", 10000},
	} {
		if got := report(w.Setenv("CLAUDE_CONFIG_DIR", c.config).Setenv("XDG_CONFIG_HOME", c.xdg)).Total.Total; got != c.want {
			t.Errorf("%+v: counted %d", c, got)
		}
	}
}
