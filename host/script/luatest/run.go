package luatest

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"bridge/host/script"
	"bridge/host/script/loader"
	"bridge/host/script/lua51"
)

const (
	runner     = prefix + "runner"
	testModule = "the tests"
)

// runOptions say which tests to run, and how.
type runOptions struct {
	Filter   string          // only tests whose full name holds this, whatever the case
	Coverage *lua51.Coverage // may be nil
	steps    int64
}

// Result is how one test went. A file that does not load counts as one failed test.
type Result struct {
	File    string
	Name    string
	Failure string // with file and line; empty if it passed
	Printed string
	Took    time.Duration
}

// runFiles runs the files side by side, and returns the results in the order of the files.
func runFiles(ctx context.Context, files []testFile, options runOptions) ([]Result, error) {
	base, err := Compile(options.Coverage)
	if err != nil {
		return nil, err
	}
	loads := map[string]func() (*loader.Generation, error){}
	results := make([][]Result, len(files))
	homes := make(chan *Home, min(runtime.GOMAXPROCS(0), len(files)))
	for range cap(homes) {
		home, err := NewHome()
		if err != nil {
			return nil, err
		}
		defer home.Close()
		homes <- home
	}
	var group errgroup.Group
	group.SetLimit(cap(homes))
	for i, file := range files {
		if loads[file.Scripts] == nil {
			loads[file.Scripts] = sync.OnceValues(func() (*loader.Generation, error) {
				var user fs.FS
				if file.Scripts != "" {
					user = os.DirFS(file.Scripts)
				}
				return Load(ctx, base, user, options.Coverage)
			})
		}
		load := loads[file.Scripts]
		group.Go(func() error {
			home := <-homes
			defer func() { homes <- home }()
			scripts, err := load()
			if err == nil {
				results[i], err = runFile(ctx, scripts, home, file, options)
			}
			if err != nil {
				results[i] = append(results[i], Result{File: file.Label, Name: "loading", Failure: explain(err, file.Label)})
			}
			return ctx.Err()
		})
	}
	err = group.Wait()
	return slices.Concat(results...), err
}

func runFile(ctx context.Context, scripts *loader.Generation, home *Home, file testFile, options runOptions) (results []Result, err error) {
	set, err := scripts.Set.WithFile(testModule, file.Label, file.folder, file.name)
	if err != nil {
		return nil, err
	}
	// A test that runs away takes the state with it, so those after it get a new one.
	for next, more := 0, true; more && err == nil && ctx.Err() == nil; {
		var w *World
		if w, err = NewWorld(ctx, scripts, set, home); err != nil {
			break
		}
		w.steps = options.steps
		var names []string
		err = w.Call(runner, "collect", &names, testModule)
		for alive := true; alive && next < len(names); next++ {
			if strings.Contains(strings.ToLower(names[next]), strings.ToLower(options.Filter)) {
				result := Result{File: file.Label, Name: names[next]}
				alive = w.runTest(next+1, &result)
				results = append(results, result)
			}
		}
		more = next < len(names)
		w.Close()
	}
	return results, err
}

// runTest reports whether the state can go on.
func (w *World) runTest(number int, result *Result) bool {
	start := time.Now()
	w.printed.text.Reset()
	var err, after error
	w.Play(func() {
		err = w.Call(runner, "run", nil, number)
		after = w.Call(runner, "finish", nil, number)
	})
	err = cmp.Or(err, after)
	if result.Took = time.Since(start); err != nil {
		result.Failure, result.Printed = explain(err, result.File), w.printed.text.String()
	}
	failure, ok := errors.AsType[*script.Error](after)
	return !ok || failure.Limit == ""
}

// explain starts an error with the line of the test that met it, and hides the lines of the framework.
func explain(err error, file string) string {
	failure, ok := errors.AsType[*script.Error](err)
	if !ok || failure.File == file {
		return err.Error()
	}
	for line := range strings.Lines(failure.Trace) {
		if rest, ok := strings.CutPrefix(line, file+":"); ok {
			number, _, _ := strings.Cut(rest, ":")
			if strings.HasPrefix(failure.File, "stdlib/testing/") {
				return file + ":" + number + ": " + failure.Message
			}
			return file + ":" + number + ": " + err.Error()
		}
	}
	return err.Error()
}
