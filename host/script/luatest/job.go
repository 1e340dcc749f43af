package luatest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"bridge/host/script"
	"bridge/host/script/lua51"
	"bridge/host/sys/wake"
)

// Job is one use of `bridge lua test`.
type Job struct {
	Paths    []string // by default Scripts, or the built-in tests
	Scripts  string   // the user's folder
	Shipped  bool     // leave the user's scripts out
	Filter   string
	Coverage bool
	Report   func([]Result, time.Duration) string
	Out      io.Writer // gets the report
	Notes    io.Writer // gets the coverage
}

func (j Job) files() (files []testFile, err error) {
	switch {
	case j.Shipped && len(j.Paths) == 0:
		return shippedTests()
	case j.Shipped:
		j.Scripts = ""
	case len(j.Paths) == 0:
		if files, err = findTests(j.Scripts, j.Scripts); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	for _, path := range j.Paths {
		found, err := findTests(path, j.Scripts)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, err
}

// Run runs the tests once, and reports whether all of them passed. Finding none is an error.
func (j Job) Run(ctx context.Context) (passed bool, err error) {
	start := time.Now()
	files, err := j.files()
	if err != nil {
		return false, err
	}
	options := runOptions{Filter: j.Filter}
	if j.Coverage {
		options.Coverage = lua51.NewCoverage()
	}
	results, err := runFiles(ctx, files, options)
	switch {
	case err != nil:
		return false, err
	case len(files) == 0:
		return false, errors.New("no tests found: write one in a file named *_test.lua, such as init_test.lua; docs/scripting.md shows how")
	case len(results) == 0 && j.Filter != "":
		return false, fmt.Errorf("no tests found with %q in their name", j.Filter)
	case len(results) == 0:
		return false, errors.New("no tests found: the files call no it(name, function)")
	}
	_, err = io.WriteString(j.Out, j.Report(results, time.Since(start)))
	if err == nil && j.Coverage {
		label := "lua"
		if j.Shipped {
			label = "shipped"
		}
		_, err = io.WriteString(j.Notes, coverageReport(options.Coverage, label))
	}
	return countFailures(results) == 0, err
}

// Watch runs the tests now and after each edit, until ctx ends.
func (j Job) Watch(ctx context.Context, failed func(error)) error {
	folders := map[string]bool{j.Scripts: true}
	for _, path := range j.Paths {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			path = filepath.Dir(path)
		}
		folders[path], folders[scriptsFor(filepath.Join(path, "init.lua"), j.Scripts)] = true, true
	}
	group, ctx := errgroup.WithContext(ctx)
	edited := wake.New()
	for folder := range folders {
		group.Go(func() error { return script.Watch(ctx, folder, func() {}, edited.Send) })
	}
	for ctx.Err() == nil {
		if _, err := j.Run(ctx); err != nil && ctx.Err() == nil {
			failed(err)
		}
		select {
		case <-edited:
		case <-ctx.Done():
		}
	}
	return group.Wait()
}
