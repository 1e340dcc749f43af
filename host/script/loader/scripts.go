package loader

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"bridge/host/chat/inbox"
	"bridge/host/script"
	"bridge/host/script/api"
	"bridge/host/sys/files"
)

// Scripts holds the generation in use, and replaces it after each good edit. A running handler keeps the one that it started with.
type Scripts struct {
	env      api.Env
	lastGood string
	shipped  *script.Set
	bare     func() (*Generation, error) // the shipped scripts alone
	current  atomic.Pointer[Generation]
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
		// An edit made between Open and now has caused no event.
		now, err := s.shipped.With([]script.Source{{FS: os.DirFS(s.env.Config.Lua)}}, nil)
		if err != nil || s.Problem() != nil || !maps.Equal(now.Texts(), s.Current().Set.Texts()) {
			changed()
		}
	}, changed)
}

func (s *Scripts) reload(ctx context.Context) error {
	g, err := Load(ctx, s.shipped, os.DirFS(s.env.Config.Lua), s.env, nil)
	s.problem.Store(&err)
	if err != nil {
		return err
	}
	if g.Number = 1; s.Current() != nil {
		g.Number += s.Current().Number
	}
	s.current.Store(g)
	if err := save(s.lastGood, g.Set.Texts()); err != nil {
		s.env.Log.Warn("cannot keep a copy of the scripts", "error", err)
	}
	return nil
}

// save replaces a folder with the scripts as they were compiled, so that a restart in the middle of a broken edit does
// not silently lose the owner's settings.
func save(dir string, texts map[string]string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	for name, text := range texts {
		if err := files.Write(filepath.Join(dir, filepath.FromSlash(name)), []byte(text)); err != nil {
			return err
		}
	}
	return nil
}

// Handle runs the scripts for a job.
func (s *Scripts) Handle(job *inbox.Job) error {
	return Handle(s.env, job, s.bare, s.Current().Start)
}
