package bench

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bridge/host/agent/snapshot"
	"bridge/host/sys/files"
	"bridge/tests/must"
)

// BenchmarkSnapshots times what /work adds in a checkout of 20,000 files of 4 KB: at first, to a turn that changes ten,
// and to undo that.
func BenchmarkSnapshots(b *testing.B) {
	dir, random := b.TempDir(), rand.New(rand.NewPCG(1, 2))
	write := func(count int) {
		for i := range count {
			line := fmt.Sprintln("a line of code with the number", random.Uint64())
			must.Do(files.Write(filepath.Join(dir, "src", fmt.Sprint(i%40), fmt.Sprint(i%1000), fmt.Sprint(i)), []byte(strings.Repeat(line, 80))))
		}
	}
	write(20_000)
	must.Do(exec.Command("git", "init", "--quiet", dir).Run())
	store, ctx := snapshot.Shelf{Dir: b.TempDir(), Home: b.TempDir()}.Of(dir), b.Context()
	timed := func(f func()) time.Duration {
		began := time.Now()
		f()
		return time.Since(began)
	}
	report(b, inMillis(timed(func() { must.Do(store.Prepare(ctx)) })), "first-ms")
	key := func() string { return fmt.Sprint(random.Uint64()) }
	report(b, inMillis(median(5, func() time.Duration {
		return timed(func() {
			turn := must.Get(store.Begin(ctx, snapshot.Start{Key: key()}))
			if write(10); turn.End(ctx, "").Listing.Total != 10 {
				b.Fatal("the changes went unseen")
			}
		})
	})), "turn-ms")
	report(b, inMillis(median(3, func() time.Duration {
		return timed(func() { must.Get(store.Undo(ctx, snapshot.Order{Key: key()})) })
	})), "undo-ms")
}
