package supervise

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"

	"bridge/host/sys/proc"
)

const (
	// steadyAfter separates a helper that worked from one that cannot start.
	steadyAfter = 30 * time.Second
	retryDelay  = 5 * time.Minute
	stopGrace   = 5 * time.Second
)

// slot is everything under one name. It outlasts the declaration, so that a helper which is removed
// and declared again still waits for its predecessor.
type slot struct {
	helper *Helper // nil when no longer declared
	status Status
	log    helperLog
	cancel context.CancelFunc // ends the latest worker
	done   chan struct{}      // closed when that worker has ended
}

func newSlot(logDir, name string) *slot {
	file := &lumberjack.Logger{Filename: filepath.Join(logDir, "helper-"+name+".log"), MaxSize: 5, MaxBackups: 1}
	s := &slot{log: helperLog{file}, cancel: func() {}, done: make(chan struct{})}
	close(s.done)
	return s
}

// helperLog drops what cannot be written: a full disk must not break the helper's pipe.
type helperLog struct{ file *lumberjack.Logger }

func (l helperLog) Write(p []byte) (int, error) {
	_, _ = l.file.Write(p)
	return len(p), nil
}

// restart ends the slot's worker and, unless the helper is off, starts another. The caller holds s.mu.
func (s *Supervisor) restart(slot *slot) {
	slot.cancel()
	h := *slot.helper
	slot.status = Status{Name: h.Name, State: Starting, Since: s.opts.Now().Unix(), Log: slot.log.file.Filename}
	if s.closed || s.isOff(h.Name) {
		slot.status.State = Off
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	previous, done := slot.done, make(chan struct{})
	slot.cancel, slot.done = cancel, done
	w := &worker{Supervisor: s, slot: slot, helper: h, status: slot.status}
	s.workers.Go(func() {
		defer close(done)
		<-previous // it may still hold the helper's port
		w.keepAlive(ctx)
	})
}

// worker runs one declaration of a helper until it is cancelled.
type worker struct {
	*Supervisor
	slot   *slot
	helper Helper
	status Status
}

func (w *worker) keepAlive(ctx context.Context) {
	reported := false
	for ; ctx.Err() == nil; w.status.Restarts++ {
		began := w.opts.Now()
		err := w.runOnce(ctx)
		if ctx.Err() != nil {
			return
		}
		lasted := w.opts.Now().Sub(began)
		w.status.Error = err.Error()
		w.opts.Logger.Warn("helper ended", "name", w.helper.Name, "after", lasted, "error", err)
		if lasted >= steadyAfter {
			reported = false
			continue
		}
		retry := w.opts.After(retryDelay)
		w.publish(ctx, Waiting, 0)
		if !reported && w.opts.OnFailing != nil {
			w.opts.OnFailing(w.status)
		}
		reported = true
		select {
		case <-retry:
		case <-ctx.Done():
		}
	}
}

// runOnce runs the helper until it or ctx ends, and returns why it ended.
func (w *worker) runOnce(ctx context.Context) error {
	env := slices.Clone(w.opts.Env)
	for name, value := range w.helper.Env {
		env = append(env, name+"="+value)
	}
	cmd, err := proc.Command(w.helper.Args, w.helper.Dir, env)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = w.slot.log, w.slot.log
	defer func() { _ = w.slot.log.file.Close() }()
	tree, err := proc.Start(cmd, w.opts.Registry)
	if err != nil {
		return err
	}
	w.publish(ctx, Running, tree.ID().PID)
	_ = tree.Await(ctx, 0, stopGrace) // the caller looks at ctx
	return cmp.Or(tree.Wait(), errors.New("exit status 0"))
}

// publish shows a new state, unless this worker has been replaced.
func (w *worker) publish(ctx context.Context, state string, pid int) {
	now := w.opts.Now()
	w.status.State, w.status.PID, w.status.Since, w.status.RetryAt = state, pid, now.Unix(), 0
	if state == Waiting {
		w.status.RetryAt = now.Add(retryDelay).Unix()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if ctx.Err() == nil {
		w.slot.status = w.status
	}
}
