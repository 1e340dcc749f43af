package api

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"bridge/host/agent/builds"
	"bridge/host/agent/worktree"
	"bridge/host/chat/inbox"
	"bridge/host/remote"
	"bridge/host/remote/link"
	"bridge/host/script"
	"bridge/host/sys/fault"
)

// forwarding says what the hub still does itself for a function that runs on another computer, since only it knows the builds.
type forwarding struct {
	idle   bool    // no build may be at work on the branch
	fate   *string // what success makes of the branch
	whole  bool    // neither /stop nor a broken connection cuts it short
	writes bool    // its result is the path of a new file
	id     bool    // its first argument is a terminal's id
	kept   bool    // it has no result, and the hub keeps the call until the computer has had it
}

// forwarded lists the functions that run where their folder is: that of the arguments with the tag at:"folder". There they
// are the same Go function, under that computer's settings and secret rules. A hub can have it run no others.
var forwarded = map[string]forwarding{
	"agent.commands": {}, "project.sessions": {}, "search.pack": {}, "terminal.last_answer": {id: true}, "terminal.tell": {id: true, kept: true},
	"work.prepare": {}, "work.changes": {}, "work.undo": {whole: true},
	"diff.files": {}, "diff.text": {}, "diff.patch": {writes: true}, "diff.page": {writes: true},
	"worktree.check": {}, "worktree.plan": {}, "worktree.create": {}, "worktree.reopen": {}, "worktree.finish": {},
	"worktree.work": {}, "worktree.diff": {writes: true}, "worktree.discard": {fate: new(builds.Discarded)},
	"land.offer": {whole: true}, "land.fetch": {}, "land.checks": {},
	"land.plan_merge": {idle: true}, "land.plan_push": {idle: true}, "land.update": {idle: true},
	"land.merge": {whole: true, fate: new(builds.Merged)}, "land.undo": {whole: true, fate: new("")},
	"land.push": {fate: new(builds.Pushed)}, "land.pull_request": {fate: new(builds.Pushed)},
}

// written carries the file of a function that writes one.
type written struct {
	Path string `at:"file"`
}

func markForwarded(m script.Module) {
	for i, f := range m.Funcs {
		name := m.Name + "." + f.Name
		how, ok := forwarded[name]
		if !ok || name == "search.pack" { // which chooses among several paths itself
			continue
		}
		m.Funcs[i] = f.Around(func(c *script.Call, args any, itself script.Func) (any, error) {
			computer, err := link.Where(args)
			if id := reflect.ValueOf(args).Elem().FieldByName("ID"); how.id && strings.Contains(id.String(), "/") {
				computer, _, _ = strings.Cut(id.String(), "/")
				id.SetString(strings.TrimPrefix(id.String(), computer+"/"))
			}
			if err != nil {
				return nil, err
			} else if computer == "" {
				return itself.Run(c, args)
			}
			result := reflect.New(itself.Result).Interface()
			return result, call{c.Host.(*Env), c.Ctx}.forward(computer, name, args, result)
		})
	}
}

// forward runs a function on another computer.
func (c call) forward(computer, name string, args, result any) error {
	how, branch := forwarded[name], worktreeIn(reflect.ValueOf(args).Elem())
	if how.whole {
		defer c.Job.Shelter()()
	}
	if how.idle {
		if err := c.checkIdle(branch); err != nil {
			return err
		}
	}
	dir, function := filepath.Join(c.Config.Media, "computers", rand.Text()), remote.Function{Name: name, Key: remote.ID(fmt.Sprint(c.Job.Seq, c.Job.Key(name)))}
	if how.kept && c.reachesComputers() {
		return c.Computers.Keep(computer, function, args)
	}
	context.AfterFunc(c.Job.Context(), func() { _ = os.RemoveAll(dir) }) // whatever is left goes with retention
	if how.writes {
		file := &written{}
		err := c.callThere(computer, remote.FunctionMethod, dir, file, function, args)
		if err == nil {
			*result.(*string) = file.Path
		}
		return err
	}
	err := c.callThere(computer, remote.FunctionMethod, dir, result, function, args)
	if errors.Is(err, remote.ErrUnanswered) && (how.fate != nil || how.whole) { // it must not simply be done again
		err = fault.New("unanswered", "%s", err.Error())
	}
	if how.fate != nil {
		return c.noteFate(branch, *how.fate, err)
	}
	return err
}

// worktreeIn finds the worktree that leads a function's arguments, however deep.
func worktreeIn(v reflect.Value) worktree.Worktree {
	for ; v.Kind() == reflect.Struct && v.NumField() > 0; v = v.Field(0) {
		if v.Type() == reflect.TypeFor[worktree.Worktree]() {
			return v.Interface().(worktree.Worktree)
		}
	}
	return worktree.Worktree{}
}

// RunForHub runs a forwarded function on this computer. receive decodes its arguments.
func (s *Services) RunForHub(ctx context.Context, job *inbox.Job, name string, receive func(any) error) (any, error) {
	how, ok := forwarded[name]
	for _, m := range modules.Modules() {
		for _, f := range m.Funcs {
			if !ok || m.Name+"."+f.Name != name {
				continue
			}
			args := reflect.New(f.Args).Interface()
			if err := receive(args); err != nil {
				return nil, err
			} else if how.whole {
				ctx = job.Context()
			}
			result, err := f.Run(&script.Call{Ctx: ctx, Host: &Env{Config: s.Config, Log: s.Log, Now: time.Now, Services: s, Job: job}}, args)
			if err != nil || !how.writes {
				return result, err
			}
			path := *result.(*string)
			context.AfterFunc(job.Context(), func() { _ = os.Remove(path) }) // whatever is left goes with retention
			return written{path}, nil
		}
	}
	return nil, errors.New("a hub cannot call that function")
}
