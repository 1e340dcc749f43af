package bench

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
)

// BenchmarkUsageOfCodex times a first scan of 1 GB of rollouts beside cat, by the size of a tool's output.
func BenchmarkUsageOfCodex(b *testing.B) {
	const files, fileSize = 200, 5_000_000
	for name, size := range map[string]int{"short lines": 1000, "long lines": 500_000} {
		b.Run(name, func(b *testing.B) {
			w, replies := harness.New(b), 0
			w.Start().Stop()
			line := `{"timestamp":"` + time.Now().UTC().Format(time.RFC3339) + `","type":%q,"payload":{%s}}` + "\n"
			output := fmt.Sprintf(line, "response_item", `"type":"function_call_output","output":"`+strings.Repeat(`a line \n `, size/10)+`"`)
			var paths []string
			for file := range files {
				var text strings.Builder
				fmt.Fprintf(&text, line, "session_meta", `"cwd":"/code/shop"`)
				for ; text.Len() < fileSize; replies++ {
					text.WriteString(strings.Repeat(output, 4))
					fmt.Fprintf(&text, line, "token_usage_record",
						fmt.Sprintf(`"session_id":"s%d","response_id":"resp_%d","model":"gpt","usage":{"input_tokens":9,"output_tokens":1}`, file, replies))
				}
				paths = append(paths, w.WriteAt(filepath.Join(w.Model.Home, ".codex", "sessions", fmt.Sprintf("rollout-%d.jsonl", file)), text.String()))
			}
			var reads []time.Duration
			var scans []counted
			for range 3 {
				w.Must(os.RemoveAll(w.Path("state/cache")))
				reads, scans = append(reads, catTime(w, paths)), append(scans, count(w, w.Command("usage", "--json")))
			}
			scan, found := middleRun(scans), quota.Report{}
			if w.Must(json.Unmarshal(scan.stdout, &found)); found.Total.Output != int64(replies) {
				b.Fatalf("%d replies were counted as %+v", replies, found.Total)
			}
			reportRow(b, "ms", inMillis(middleOf(reads)), inMillis(scan.took))
			report(b, 2, "target")
			report(b, scan.peakMB, "bridge-peak-MB")
		})
	}
}
