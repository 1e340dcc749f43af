// Package transcripts counts Claude Code's tokens from its transcripts, and lists its sessions.
//
// Each message counts once across all files, at its largest usage. The result is a lower bound
// on what an account used: Claude Code's own compaction leaves no line, and other machines
// keep their own files.
//
// A scan is fast because it decodes only lines that can hold usage, on every core, and because a
// disposable cache lets the next scan read only what was appended. A file counts as appended to
// when it is the same file, it is longer, and the first and last 4 KB of its old content are
// unchanged. After any other change it is read again.
package transcripts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bridge/host/agent/usage"
)

var errNotRegular = errors.New("not a regular file")

// file is a transcript on disk, or a folder that could not be listed.
type file struct {
	path   string
	folder string        // the name of its project folder
	source *usage.Source // nil for one of Claude Code's
	now    stamp
	wanted bool // it is recent enough to count
	err    error
	*transcript
}

// Scan reports the tokens used. What cannot be read is listed in the report, and is no error.
// Any number of scans may run at once, in any number of processes.
func Scan(ctx context.Context, opts usage.Options) (*usage.Report, error) {
	opts, err := withDefaults(opts)
	if err != nil {
		return nil, err
	}
	var known map[string]*transcript
	cache := cachePath(opts.CacheDir, opts.ConfigDirs)
	if opts.CacheDir != "" {
		known = loadCache(cache)
	}
	files := listFiles(ctx, opts.ConfigDirs, opts.Sources)
	stale, kept := matchCache(files, known, earliest(opts))
	read := refresh(ctx, stale)
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	var saving sync.WaitGroup
	var saveErr error
	updated := slices.ContainsFunc(stale, func(f *file) bool { return f.err == nil })
	if opts.CacheDir != "" && (updated || kept < len(known)) {
		saving.Go(func() { saveErr = saveCache(cache, files) })
	}
	report := tally(files, opts)
	saving.Wait()
	report.BytesRead = read
	if saveErr != nil {
		report.CacheError = saveErr.Error()
	}
	return report, nil
}

func withDefaults(o usage.Options) (usage.Options, error) {
	if len(o.ConfigDirs) == 0 || slices.Contains(o.ConfigDirs, "") {
		return o, errNoConfigDir
	}
	var dirs []string
	for _, dir := range o.ConfigDirs {
		abs, err := filepath.Abs(dir)
		if err != nil {
			return o, fmt.Errorf("find the config folder %s: %w", dir, err)
		}
		dirs = append(dirs, abs)
	}
	slices.Sort(dirs)
	o.ConfigDirs = slices.Compact(dirs)
	o.Now, o.Zone = cmp.Or(o.Now, time.Now()), cmp.Or(o.Zone, time.Local)
	return o, nil
}

// earliest is how far back to look: a short window does not shorten the last five hours, or a span.
func earliest(o usage.Options) time.Time {
	earliest := min(o.Since.UnixMilli(), o.Now.Add(-usage.RecentSpan).UnixMilli())
	for _, span := range o.Spans {
		earliest = min(earliest, span.From)
	}
	return time.UnixMilli(earliest)
}

// listFiles finds and stamps every transcript, in a fixed order.
func listFiles(ctx context.Context, configDirs []string, sources []usage.Source) []file {
	var folders []string
	var files []file
	for _, dir := range configDirs {
		root := filepath.Join(dir, "projects")
		entries, err := os.ReadDir(root)
		if err != nil {
			files = append(files, file{path: root, err: err})
		}
		for _, e := range entries {
			// A link is followed here, where it cannot lead in a circle, and no deeper.
			if path := filepath.Join(root, e.Name()); !e.IsDir() && strings.HasSuffix(path, ".jsonl") {
				files = append(files, file{path: path})
			} else if e.IsDir() || e.Type()&fs.ModeSymlink != 0 {
				folders = append(folders, path)
			}
		}
	}
	found := make([][]file, len(folders))
	parallel(ctx, len(folders), func(i int) { found[i] = walk(nil, folders[i], filepath.Base(folders[i])) })
	files = slices.Concat(append(found, files)...)
	for _, source := range sources {
		for _, f := range walk(nil, source.Dir, "") {
			f.source = &source
			files = append(files, f)
		}
	}
	parallel(ctx, len(files), func(i int) {
		if f := &files[i]; f.err == nil {
			f.now, f.err = stampOf(f.path)
		}
	})
	return files
}

func walk(files []file, dir, folder string) []file {
	entries, err := os.ReadDir(dir)
	if err != nil {
		files = append(files, file{path: dir, err: err})
	}
	for _, e := range entries {
		if path := dir + string(filepath.Separator) + e.Name(); e.IsDir() {
			files = walk(files, path, folder)
		} else if strings.HasSuffix(path, ".jsonl") {
			files = append(files, file{path: path, folder: folder})
		}
	}
	return files
}

// matchCache gives each file what is known of it. It returns those that must be read, and how many
// were known. A file too old to count keeps its place in the cache, for a scan with a longer window.
func matchCache(files []file, known map[string]*transcript, earliest time.Time) (stale []*file, kept int) {
	for i := range files {
		f := &files[i]
		if f.err != nil {
			continue
		}
		if f.transcript = known[f.path]; f.transcript != nil {
			kept++
		}
		f.wanted = !time.Unix(0, f.now.Modified).Before(earliest)
		if f.wanted && (f.transcript == nil || f.Stamp != f.now) {
			stale = append(stale, f)
		}
	}
	return stale, kept
}

// refresh reads files, largest first so that all cores finish together, and returns how many bytes that took.
func refresh(ctx context.Context, stale []*file) int64 {
	slices.SortFunc(stale, func(a, b *file) int { return cmp.Compare(b.now.Size, a.now.Size) })
	var read atomic.Int64
	readers := sync.Pool{New: func() any { return newReader(&read) }}
	parallel(ctx, len(stale), func(i int) {
		f, r := stale[i], readers.Get().(*reader)
		defer readers.Put(r)
		r.source = f.source
		if f.transcript, f.err = r.update(ctx, f.path, f.now, f.transcript); f.err != nil {
			f.transcript, f.wanted = nil, false
		}
	})
	return read.Load()
}

// parallel calls do for each i below n, on every core, until ctx ends.
func parallel(ctx context.Context, n int, do func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	workers.Wait()
}
