package transcripts

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"bridge/host/agent/usage"
	"bridge/tests/must"
	"bridge/tests/tools"
	"bridge/tests/transcripts"
)

func totalsOf(t usage.Tokens) transcripts.Totals {
	return transcripts.Totals{Input: t.Input, Output: t.Output, CacheCreation: t.CacheCreation, CacheRead: t.CacheRead, Messages: t.Messages}
}

func generate(t testing.TB, spec transcripts.Spec) (usage.Options, transcripts.History) {
	opts := scratch(t)
	history, err := transcripts.Write(opts.ConfigDirs[0], spec)
	must.Do(err)
	return opts, history
}

func TestTotalsEqualAPlainDecoder(t *testing.T) {
	for seed := range uint64(16) {
		spec := transcripts.Spec{Seed: seed, Files: 8, Messages: 100, Shuffle: seed&1 != 0, Respell: seed&2 != 0, Damage: seed&4 != 0}
		if seed == 15 {
			spec.Messages, spec.Bytes = 12, 6e6 // lines longer than the buffer
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			opts, history := generate(t, spec)
			plain, err := transcripts.Count(opts.ConfigDirs[0])
			must.Do(err)
			equal(t, "the plain decoder's totals", plain, history.Totals)

			// Each file is cut somewhere for a first scan, and completed for the next.
			rest := map[string]string{}
			for i, path := range history.Paths {
				data, err := os.ReadFile(path)
				must.Do(err)
				cut := len(data) * i / len(history.Paths)
				rest[path] = string(data[cut:])
				must.Do(os.Truncate(path, int64(cut)))
			}
			scan(t, opts)
			for path, text := range rest {
				appendTo(t, path, text)
			}
			r := scanBothWays(t, opts)
			equal(t, "totals", totalsOf(r.Total), plain)
			equal(t, "skipped anything", r.SkippedCount > 0, spec.Damage)
			for _, rows := range [][]usage.Row{r.Days, r.Models, r.Projects} {
				var sum usage.Tokens
				for _, row := range rows {
					sum.Add(row.Tokens)
				}
				equal(t, "sum of rows", sum, r.Total)
			}
		})
	}
}

func TestDaysEqualCcusage(t *testing.T) {
	ccusage := tools.Need(t, "ccusage")
	for seed := range uint64(4) {
		opts, _ := generate(t, transcripts.Spec{Seed: seed, Files: 30, Messages: 400, Shuffle: seed&1 != 0, Damage: seed&2 != 0})
		cmd := exec.CommandContext(t.Context(), ccusage, "claude", "daily", "--offline", "--json", "--timezone", "UTC")
		cmd.Dir = t.TempDir()
		cmd.Env = []string{"HOME=" + cmd.Dir, "USERPROFILE=" + cmd.Dir, "PATH=" + os.Getenv("PATH"), "CLAUDE_CONFIG_DIR=" + opts.ConfigDirs[0]}
		out, err := cmd.Output()
		must.Do(err)
		type day struct {
			Date                                                            string
			InputTokens, OutputTokens, CacheCreationTokens, CacheReadTokens int64
		}
		var theirs struct{ Daily []day }
		must.Do(json.Unmarshal(out, &theirs))
		var ours []day
		for _, d := range scan(t, opts).Days {
			ours = append(ours, day{d.Name, d.Tokens.Input, d.Tokens.Output, d.Tokens.CacheCreation, d.Tokens.CacheRead})
		}
		equal(t, fmt.Sprint("days of seed ", seed), ours, theirs.Daily)
	}
}

func BenchmarkScan(b *testing.B) {
	opts, history := generate(b, transcripts.Gigabyte())
	b.Run("first", func(b *testing.B) {
		b.SetBytes(history.Bytes)
		for b.Loop() {
			must.Do(os.RemoveAll(opts.CacheDir))
			scan(b, opts)
		}
	})
	b.Run("after an append", func(b *testing.B) {
		scan(b, opts)
		for b.Loop() {
			appendTo(b, history.Paths[0], reply("a", noon, 1))
			scan(b, opts)
		}
	})
}
