package luatest

import (
	"runtime"

	"bridge/host/script"
)

// fibers are coroutines for the world's state, made of goroutines that take turns. Unlike Lua's own, they can be
// suspended below a host call, which is where a handler waits.
type fibers struct {
	state   *script.State
	all     []*fiber
	running *fiber
}

type fiber struct {
	wake   chan bool // false ends it
	paused chan error
	done   bool
}

// create makes a fiber that runs body when it is first resumed, and returns its number.
func (fs *fibers) create(body script.Callback) int {
	f := &fiber{wake: make(chan bool), paused: make(chan error)}
	fs.all = append(fs.all, f)
	go func() {
		var err error
		defer func() {
			f.done = true
			f.paused <- err
		}()
		if <-f.wake {
			err = body.Call(nil)
		}
	}()
	return len(fs.all) - 1
}

// resume runs a fiber until it suspends or ends, and returns the error that it ended with.
func (fs *fibers) resume(f *fiber, alive bool) error {
	if f.done {
		return nil
	}
	defer fs.state.Aside()()
	defer func(outer *fiber) { fs.running = outer }(fs.running)
	fs.running = f
	f.wake <- alive
	return <-f.paused
}

func (fs *fibers) suspend() error {
	f := fs.running
	if f == nil {
		return script.Misuse("only a handler can wait")
	}
	restore := fs.state.Aside()
	f.paused <- nil
	alive := <-f.wake
	restore()
	if !alive {
		runtime.Goexit()
	}
	return nil
}

func (fs *fibers) endAll() {
	for _, f := range fs.all {
		_ = fs.resume(f, false) // one that is ended has no error
	}
	fs.all = nil
}
