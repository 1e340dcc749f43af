package loader

import (
	"context"
	"os"
	"sync"
	"sync/atomic"

	"bridge/host/chat/inbox"
	"bridge/host/script"
	"bridge/host/script/api"
)

// Scripts is the generation in use. A running handler keeps the one that it started with.
type Scripts struct {
	env      api.Env
	lastGood string
	shipped  *script.Set
	bare     func() (*Generation, error) // the shipped scripts alone
	current  atomic.Pointer[Generation]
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

// Handle runs the scripts for a job.
func (s *Scripts) Handle(job *inbox.Job) error {
	return Handle(s.env, job, s.bare, s.Current().Start)
}
