package loader

import (
	"context"
	"errors"

	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/chat/outbox"
	"bridge/host/script"
	"bridge/host/script/api"
)

// Start makes a fresh Lua state and runs the top level of every script in it. The caller closes it, also after a failure.
type Start func(context.Context, *api.Env, script.Options) (*script.State, error)

// Start loads this generation for one event, with env as the host.
func (g *Generation) Start(ctx context.Context, env *api.Env, options script.Options) (*script.State, error) {
	env.Location, options.API, options.Host, options.Now = g.Zone, api.API(), env, env.Now
	state := g.Set.NewState(ctx, options)
	return state, state.Load(BootModule, "load", g.Plan)
}

// Handle runs a job through the scripts that start loads. If that fails, the scripts get the failed event, so that the
// chat hears of it. If that fails too, the generation from bare, which has only the shipped scripts, gets it.
func Handle(env api.Env, job *inbox.Job, bare func() (*Generation, error), start Start) error {
	var err error
	if !job.GaveUp {
		name, data, failed := payload(env, job)
		if err = failed; err == nil {
			err = dispatch(job.HandlerContext(), env, start, job, name, data)
		}
		if err == nil || job.Context().Err() != nil {
			return err
		}
		// A handler that ran away has filled the line, and the notice must not wait behind that.
		job.Yield()
		_ = env.DB.CatchUp() // on a failing disk nothing is sent either
		env.Outbox.DropFloods(func(_ chat.Place, cause outbox.Cause) bool { return cause.Event == job.ID })
	}
	failure := api.Failure(job, err)
	if dispatch(job.Context(), env, start, job, api.FailedEvent, failure) != nil {
		g, again := bare()
		if again == nil {
			again = dispatch(job.Context(), env, g.Start, job, api.FailedEvent, failure)
		}
		err = errors.Join(err, again)
	}
	if err == nil {
		return errors.New("the bridge went down on each of three tries")
	}
	return err
}

// payload is what the scripts get, with what the outbox knows of the bot's own messages.
func payload(env api.Env, job *inbox.Job) (name string, data any, err error) {
	switch {
	case job.Continues != nil:
		return api.TurnEvent, api.Turn{Data: job.Continues, ID: job.ID}, nil
	case job.Message != nil:
		return job.Name, job.Message, env.Outbox.Relate(job.Message)
	case job.Press != nil:
		return job.Name, job.Press, env.Outbox.Resolve(job.Press)
	}
	data, err = api.EventData(job.Name, job.Data)
	return job.Name, data, err
}

func dispatch(ctx context.Context, env api.Env, start Start, job *inbox.Job, name string, data any) error {
	env.Job = job
	defer env.Close()
	state, err := start(ctx, &env, script.Options{
		OnBusy: job.Yield, BeforeWait: job.Yield, Print: func(line string) { env.Log.Info(line, "from", "print") },
	})
	defer state.Close()
	if err != nil {
		return err
	}
	return state.Call(BootModule, "dispatch", nil, name, data, job.Place)
}
