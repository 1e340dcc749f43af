package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"bridge/tests/harness"
)

// BenchmarkFind searches 50,000 notes of 150 words, 30 of which are edited, renamed or deleted just before each search.
func BenchmarkFind(b *testing.B) {
	w, random := harness.New(b), rand.New(rand.NewPCG(1, 2))
	vocabulary := rand.NewZipf(random, 1.1, 1, 30_000)
	name := func(i int) string { return fmt.Sprintf("notes/%d/note %d.md", i%100, i) }
	write := func(i int, more string) {
		var text strings.Builder
		for n := range 150 {
			fmt.Fprintf(&text, "wörd%d%c", vocabulary.Uint64(), " \n"[n%15/14])
		}
		w.Write(name(i), text.String()+more)
	}
	for i := range 50_000 {
		write(i, "")
	}
	next := 0
	search := func(words string) timer {
		return func() time.Duration {
			for range 10 {
				write(next, "Crème brûlée")
				w.Must(os.Rename(w.Path(name(next+1)), w.Path(name(next+1)+".txt")))
				w.Must(os.Remove(w.Path(name(next + 2))))
				next += 3
			}
			return untilSaid(w, "/find "+words, "1. ")()
		}
	}
	w.Start()
	b.Run("first", func(b *testing.B) {
		began, sent := time.Now(), w.TG.Send("/find word7")
		report(b, inMillis(w.TG.WaitAfter(sent, "will follow").Sent.Sub(began)), "notice-ms")
		report(b, inMillis(w.TG.WaitAfter(sent, "1. ").Sent.Sub(began)), "ms")
	})
	for _, kind := range [][2]string{{"rare", "CREME brulee"}, {"start", "brul"}, {"in every note", "word0"}, {"mixed", "creme word1 word2"}} {
		b.Run(kind[0], func(b *testing.B) { report(b, inMillis(median(7, search(kind[1]))), "ms") })
	}
	// This one waits for the whole folder to be compared, which every search does where nothing watches it.
	b.Run("at a restart", func(b *testing.B) {
		report(b, inMillis(median(3, func() time.Duration {
			w.Stop().Start()
			return search("creme")()
		})), "ms")
	})
}
