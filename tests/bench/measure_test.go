// Package bench times the built bridge, each figure beside its baseline in the same run. Run it with `make bench`.
package bench

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// sideBySide takes turns measuring the two, so that a change in the machine's load hits both, and returns the medians.
func sideBySide(rounds int, baseline, ours func() time.Duration) (time.Duration, time.Duration) {
	var theirTimes, ourTimes []time.Duration
	for range rounds {
		theirTimes, ourTimes = append(theirTimes, baseline()), append(ourTimes, ours())
	}
	return middleOf(theirTimes), middleOf(ourTimes)
}

func middleOf(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

func inMillis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// reportRow prints one row of the speed table in place of the time per operation.
func reportRow(b *testing.B, unit string, baseline, ours, target float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(baseline, "baseline-"+unit)
	b.ReportMetric(ours, "bridge-"+unit)
	b.ReportMetric(ours/baseline, "ratio")
	b.ReportMetric(target, "target")
}

// BenchmarkDiskSync shows what durability costs on this disk: a command waits for two syncs.
func BenchmarkDiskSync(b *testing.B) {
	file, err := os.Create(filepath.Join(b.TempDir(), "file"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	var times []time.Duration
	for range 200 {
		began := time.Now()
		if _, err := file.Write(make([]byte, 4096)); err != nil || file.Sync() != nil {
			b.Fatal("cannot write and sync")
		}
		times = append(times, time.Since(began))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(inMillis(middleOf(times)), "ms")
}
