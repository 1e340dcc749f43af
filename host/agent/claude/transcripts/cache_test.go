package transcripts

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"bridge/host/agent/usage"
	"bridge/tests/must"
)

// scanBothWays checks that the cache changes nothing, and returns the report that used it.
func scanBothWays(t *testing.T, opts usage.Options) *usage.Report {
	t.Helper()
	cached := scan(t, opts)
	opts.CacheDir = ""
	fresh := scan(t, opts)
	fresh.BytesRead = cached.BytesRead
	equal(t, "report with the cache", cached, fresh)
	return cached
}

func replies(prefix string, n, output int) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(reply(fmt.Sprint(prefix, i), noon, output))
	}
	return b.String()
}

func TestRescanReadsOnlyWhatWasAppended(t *testing.T) {
	opts := scratch(t)
	path := write(t, opts, "p/s1.jsonl", replies("a", 200, 1))
	scan(t, opts)
	equal(t, "unchanged", scan(t, opts).BytesRead, 0)
	line := reply("a199", noon, 51)
	appendTo(t, path, line)
	r := scanBothWays(t, opts)
	equal(t, "appended", []int64{r.BytesRead, r.Total.Output}, []int64{int64(len(line)), 250})
}

func TestFileGrowingByteByByte(t *testing.T) {
	opts := scratch(t)
	path := write(t, opts, "p/s1.jsonl")
	for _, c := range reply("a", noon, 3) + strings.TrimSpace(reply("a", noon, 9)) + "x\n" {
		appendTo(t, path, string(c))
		scanBothWays(t, opts)
	}
	equal(t, "output", scan(t, opts).Total.Output, 3)
}

func TestChangedFilesAreNoticed(t *testing.T) {
	head, middle, tail := replies("a", 100, 1), reply("m", noon, 1), replies("z", 100, 1)
	edited := head + reply("m", noon, 9) + tail
	for name, c := range map[string]struct {
		content string
		replace bool
		output  int64
	}{
		"truncated":            {content: head, output: 100},
		"emptied":              {},
		"edited in the middle": {content: edited, output: 209},
		"new start, longer":    {content: replies("a", 100, 2) + middle + tail + middle, output: 301},
		"new end, longer":      {content: head + middle + replies("z", 101, 2), output: 303},
		"replaced, same ends":  {content: edited + middle, replace: true, output: 209},
	} {
		t.Run(name, func(t *testing.T) {
			opts := scratch(t)
			path := write(t, opts, "p/s1.jsonl", head, middle, tail)
			must.Do(os.Chtimes(path, time.Time{}, opts.Now))
			before, err := stampOf(path)
			must.Do(err)
			scan(t, opts)
			if c.replace {
				must.Do(os.Rename(write(t, opts, "p/other", c.content), path))
				if after, _ := stampOf(path); after.Identity == before.Identity {
					t.Skip("this file system gives a replacement the same identity")
				}
			} else {
				write(t, opts, "p/s1.jsonl", c.content)
			}
			equal(t, "output", scanBothWays(t, opts).Total.Output, c.output)
		})
	}
}

func TestDeletedFileLeavesTheCache(t *testing.T) {
	opts := scratch(t)
	write(t, opts, "p/1.jsonl", reply("a", noon, 3))
	path := write(t, opts, "p/2.jsonl", reply("a", noon, 9))
	scan(t, opts)
	must.Do(os.Remove(path))
	equal(t, "output", scanBothWays(t, opts).Total.Output, 3)
	equal(t, "cached files", len(loadCache(cachePath(opts.CacheDir, opts.ConfigDirs))), 1)
}

func TestDamagedCacheChangesNoTotal(t *testing.T) {
	opts := scratch(t)
	write(t, opts, "p/s1.jsonl", replies("a", 3, 7))
	want := scan(t, opts)
	path := cachePath(opts.CacheDir, opts.ConfigDirs)
	good, err := os.ReadFile(path)
	must.Do(err)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range good {
		flipped := bytes.Clone(good)
		flipped[i] ^= byte(1 + random.IntN(255))
		for _, damaged := range [][]byte{flipped, good[:i]} {
			must.Do(os.WriteFile(path, damaged, 0o600))
			equal(t, "report", scan(t, opts), want)
			decodeCache(damaged) // must not panic even where a checksum passes by chance
		}
	}
	equal(t, "bytes read once repaired", scan(t, opts).BytesRead, 0)
}

func TestUnwritableCacheIsNoFailure(t *testing.T) {
	opts := scratch(t)
	opts.CacheDir = write(t, opts, "p/s1.jsonl", reply("a", noon, 5))
	if r := scan(t, opts); r.Total.Output != 5 || r.CacheError == "" {
		t.Errorf("got %+v", r)
	}
}

func TestScansShareTheCache(t *testing.T) {
	opts := scratch(t)
	path := write(t, opts, "p/s1.jsonl")
	for round := range 20 {
		appendTo(t, path, replies(fmt.Sprint(round, "-"), 50, 1))
		var scans sync.WaitGroup
		for range 4 {
			scans.Go(func() {
				if r, err := Scan(t.Context(), opts); err != nil || r.Total.Output != int64(50*(round+1)) {
					t.Errorf("round %d: %+v, %v", round, r, err)
				}
			})
		}
		scans.Wait()
	}
}
