package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"bridge/host/agent/quota"
	"bridge/tests/harness"
	"bridge/tests/tools"
	"bridge/tests/transcripts"
)

// counted is one run of a program that counts tokens.
type counted struct {
	took   time.Duration
	peakMB float64
	stdout []byte
}

func count(w *harness.World, cmd *exec.Cmd) counted {
	// On Linux a child inherits its parent's peak, so this process shrinks and forgets its own. Elsewhere the write fails.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	began := time.Now()
	stdout, err := cmd.Output()
	took := time.Since(began)
	w.Must(err)
	return counted{took, peakMB(cmd.ProcessState), stdout}
}

// BenchmarkUsage times `bridge usage` beside cat and ccusage on 1 GB of transcripts, and then the daemon's own scans.
func BenchmarkUsage(b *testing.B) { benchUsage(b, transcripts.Gigabyte(), 5) }

// BenchmarkUsageSmallFiles does the same on 50,000 files, where the time goes into listing them.
func BenchmarkUsageSmallFiles(b *testing.B) {
	benchUsage(b, transcripts.Spec{Seed: 1, Files: 50_000, Messages: 50_000}, 3)
}

// BenchmarkUsageTenGigabytes needs that much free disk, so it runs only with BENCH_LARGE=1.
func BenchmarkUsageTenGigabytes(b *testing.B) {
	if os.Getenv("BENCH_LARGE") == "" {
		b.Skip("set BENCH_LARGE=1 to write 10 GB")
	}
	spec := transcripts.Gigabyte()
	spec.Files, spec.Messages, spec.Bytes = 10*spec.Files, 10*spec.Messages, 10*spec.Bytes
	benchUsage(b, spec, 1)
}

func benchUsage(b *testing.B, spec transcripts.Spec, rounds int) {
	ccusage, w := tools.Need(b, "ccusage"), harness.New(b)
	spec.End = time.Now()
	history, err := transcripts.Write(w.Model.ConfigDir, spec)
	w.Must(err)
	w.Start().Stop() // users have a database, and opening it is part of the time

	var theirs, first, again []counted
	var reads []time.Duration
	for range rounds {
		reads = append(reads, catTime(w, history.Paths))
		cmd := exec.Command(ccusage, "claude", "daily", "--offline", "--json")
		cmd.Env = w.Env
		theirs = append(theirs, count(w, cmd))
		w.Must(os.RemoveAll(w.Path("state/cache")))
		first = append(first, count(w, w.Command("usage", "--json")))
		appendReply(w, history.Paths[0])
		history.Totals.Output++
		again = append(again, count(w, w.Command("usage", "--json")))

		var found quota.Report
		w.Must(json.Unmarshal(again[len(again)-1].stdout, &found))
		if found.Total.Output != history.Totals.Output || found.BytesRead > 1000 {
			b.Fatalf("the rescan read %d bytes and found %+v, not %+v", found.BytesRead, found.Total, history.Totals)
		}
	}
	baseline := middleRun(theirs)
	b.Run("first", func(b *testing.B) {
		reportRow(b, "ms", inMillis(middleOf(reads)), inMillis(middleRun(first).took))
		report(b, 2, "target")
		report(b, 60, "target-peak-MB")
		report(b, inMillis(baseline.took), "ccusage-ms")
		report(b, baseline.peakMB, "ccusage-peak-MB")
		report(b, middleRun(first).peakMB, "bridge-peak-MB")
	})
	b.Run("rescan", func(b *testing.B) {
		reportRow(b, "ms", inMillis(baseline.took), inMillis(middleRun(again).took))
	})
	inChat := usageInChat(w)
	b.Run("daemon", func(b *testing.B) {
		for unit, value := range inChat {
			report(b, value, unit)
		}
	})
}

// catTime is how long it takes merely to read the files.
func catTime(w *harness.World, paths []string) time.Duration {
	began := time.Now()
	for some := range slices.Chunk(paths, 500) { // a command line holds only so many
		w.Must(exec.Command("cat", some...).Run())
	}
	return time.Since(began)
}

func middleRun(runs []counted) counted {
	slices.SortFunc(runs, func(a, b counted) int { return int(a.took - b.took) })
	return runs[len(runs)/2]
}

func appendReply(w *harness.World, path string) {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	w.Must(err)
	_, err = fmt.Fprintf(file, `{"type":"assistant","timestamp":%q,"message":{"id":"m%d","usage":{"input_tokens":0,"output_tokens":1}}}`+"\n",
		time.Now().UTC().Format(time.RFC3339), time.Now().UnixNano())
	w.Must(err)
	w.Must(file.Close())
}

// usageInChat times /usage and the dashboard, and shows what the daemon holds before and after.
func usageInChat(w *harness.World) map[string]float64 {
	w.Start().Settle()
	figures := map[string]float64{"before-MB": memoryMB(w, w.Daemon())}
	w.Must(os.RemoveAll(w.Path("state/cache")))
	for _, unit := range []string{"first-ms", "rescan-ms"} {
		began := time.Now()
		w.TG.WaitAfter(w.TG.Send("/usage"), "7 days")
		figures[unit] = inMillis(time.Since(began))
	}
	w.Settle()
	figures["after-MB"] = memoryMB(w, w.Daemon())
	figures["page-usage-ms"] = inMillis(median(9, askAsPage(w, "usage.json")))
	figures["after-page-MB"] = memoryMB(w, w.Daemon())
	return figures
}
