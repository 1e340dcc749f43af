package policy

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"bridge/host/api"
	"bridge/host/chat"
	"bridge/host/inbox"
	"bridge/host/script"
)

// Scripts is the generation in use. A running handler keeps the one that it started with.
type Scripts struct {
	env      api.Env
	lastGood string
	shipped  *script.Set
	bare     func() (*Generation, error) // the shipped scripts alone
	current  atomic.Pointer[Generation]
	spare    *spare
	read     *recorder // the files of the latest attempt to load
	problem  atomic.Pointer[error]
}

// Open loads the user's scripts. If they are broken it uses the copy of the last good ones in the folder lastGood,
// or else the shipped ones, and Problem says why. Each handler gets a copy of env.
func Open(ctx context.Context, env api.Env, lastGood string) (*Scripts, error) {
	shipped, err := Shipped(nil)
	if err != nil {
		return nil, err
	}
	s := &Scripts{env: env, lastGood: lastGood, shipped: shipped}
	s.bare = sync.OnceValues(func() (*Generation, error) { return Load(context.Background(), shipped, nil, env, nil) })
	if s.reload(ctx) != nil {
		g, err := Load(ctx, shipped, os.DirFS(lastGood), env, nil)
		if err != nil {
			g, err = s.bare()
		}
		if err != nil {
			return nil, err
		}
		s.current.Store(g)
	}
	s.spare = newSpare(s.Current, env)
	return s, nil
}

// Current returns the generation in use.
func (s *Scripts) Current() *Generation { return s.current.Load() }

// Problem says why the scripts on disk are not the ones in use, or is nil.
func (s *Scripts) Problem() error { return *s.problem.Load() }

// Watch reloads after each edit until ctx ends. It calls loaded with each new generation,
// and broken once for each new reason why there is none.
func (s *Scripts) Watch(ctx context.Context, loaded func(*Generation), broken func(error)) error {
	changed := func() {
		before := s.Problem()
		switch err := s.reload(ctx); {
		case ctx.Err() != nil:
		case err == nil:
			loaded(s.Current())
		case before == nil || before.Error() != err.Error():
			broken(err)
		}
	}
	return script.Watch(ctx, s.env.Config.Lua, func() {
		now := newRecorder(os.DirFS(s.env.Config.Lua))
		if _, _ = s.shipped.With([]script.Source{{FS: now}}, nil); !now.same(s.read) {
			changed()
		}
	}, changed)
}

func (s *Scripts) reload(ctx context.Context) error {
	user := newRecorder(os.DirFS(s.env.Config.Lua))
	s.read = user
	g, err := Load(ctx, s.shipped, user, s.env, nil)
	s.problem.Store(&err)
	if err != nil {
		return err
	}
	if g.Number = 1; s.Current() != nil {
		g.Number += s.Current().Number
	}
	s.current.Store(g)
	if err := user.save(s.lastGood); err != nil {
		s.env.Log.Warn("cannot keep a copy of the scripts", "error", err)
	}
	return nil
}

// Handle runs the scripts for a job. A failure is reported in the chat, by the shipped scripts if need be.
func (s *Scripts) Handle(job *inbox.Job) error {
	g := s.Current()
	var err error
	if !job.GaveUp {
		var data any
		if data, err = s.payload(job); err == nil {
			err = s.dispatch(job.HandlerContext(), g, job, job.Name, data)
		}
		if err == nil || job.Context().Err() != nil {
			return err
		}
		// A handler that ran away has filled the line, and the notice must not wait behind that.
		job.Yield()
		_ = s.env.DB.CatchUp() // on a failing disk nothing is sent either
		s.env.Outbox.DropFloods(func(_ chat.Place, event int64) bool { return event == job.ID })
	}
	failure := api.Failure(job, err)
	if s.dispatch(job.Context(), g, job, api.FailedEvent, failure) != nil {
		bare, again := s.bare()
		if again == nil {
			again = s.dispatch(job.Context(), bare, job, api.FailedEvent, failure)
		}
		err = errors.Join(err, again)
	}
	if err == nil {
		return errors.New("the bridge went down on each of three tries")
	}
	return err
}

// payload is what the scripts get, with what the outbox knows of the bot's own messages.
func (s *Scripts) payload(job *inbox.Job) (any, error) {
	switch {
	case job.Message != nil:
		return job.Message, s.env.Outbox.Relate(job.Message)
	case job.Press != nil:
		return job.Press, s.env.Outbox.Resolve(job.Press)
	}
	return api.EventData(job.Name, job.Data)
}

func (s *Scripts) dispatch(ctx context.Context, g *Generation, job *inbox.Job, name string, data any) error {
	h := s.spare.take(g)
	if h == nil {
		h = newHandler(g, s.env)
	}
	defer job.AfterFlush(s.spare.refill)
	defer h.env.Close()
	defer h.Close()
	h.env.Job = job
	h.Begin(ctx)
	if err := h.Load(BootModule, "load", h.plan); err != nil {
		return err
	}
	return h.Call(BootModule, "dispatch", nil, name, data, job.Place)
}
