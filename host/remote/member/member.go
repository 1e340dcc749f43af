// Package member is the side of a computer that a hub reaches. It has no token and runs no scripts. It takes the hub's
// turns and builds under its own rules, and passes on what its own sessions have to say.
package member

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bridge/host/agent/builds"
	"bridge/host/agent/diff"
	"bridge/host/agent/project"
	"bridge/host/agent/quota"
	"bridge/host/agent/runs"
	"bridge/host/agent/usage"
	"bridge/host/agent/worktree"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/remote"
	"bridge/host/remote/link"
	"bridge/host/sessions"
	"bridge/host/store"
	"bridge/host/sys/fault"
	"bridge/host/sys/presence"
	"bridge/host/sys/proc"
	"bridge/host/sys/wake"
)

const stored store.Space = "member"

// DoorMethod is the control method that gives a Door.
const DoorMethod = "computer.door"

// Config is what a Member works with.
type Config struct {
	Life     context.Context // ends when the daemon stops
	Version  string
	Meter    *quota.Meter
	Sessions *sessions.Hub // with the runs, the inbox and the database
	Builds   builds.Processes
	Presence *presence.Tracker
	// Function runs a host function for a job. receive decodes its arguments.
	Function func(ctx context.Context, job *inbox.Job, name string, receive func(any) error) (any, error)
}

// Member serves one hub.
type Member struct {
	Config
	SelfStarted atomic.Bool // the daemon is no service
	runs        *runs.Runs
	tasks       sync.WaitGroup

	state    wake.State // guards the rest, and the errands
	hub      *link.Link
	errands  map[int64]*errand
	pauseSeq int64
	removed  bool          // the hub has said so
	sending  chan struct{} // closed once all that is queued for the hub has gone
}

// New returns a member that no hub is attached to.
func New(config Config) *Member {
	m := &Member{Config: config, runs: config.Sessions.Runs, errands: map[int64]*errand{}, sending: make(chan struct{})}
	close(m.sending)
	return m
}

// Close waits for the links and the errands, which end with Config.Life. Builds go on.
func (m *Member) Close() { m.tasks.Wait() }

// Needed reports whether the daemon must stay up.
func (m *Member) Needed() (needed bool) {
	m.state.Look(func() { needed = m.hub.Works() || len(m.errands) > 0 })
	return needed
}

// Door is where `bridge computer serve` joins its standard streams to the daemon. It admits one connection with its key.
type Door struct{ Addr, Key string }

// Door opens one.
func (m *Member) Door(context.Context, struct{}) (Door, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return Door{}, err
	}
	door, deadline := Door{listener.Addr().String(), rand.Text()}, time.Now().Add(5*time.Second)
	m.tasks.Go(func() {
		_ = listener.SetDeadline(deadline)
		conn, err := listener.Accept()
		if _ = listener.Close(); err != nil {
			return
		}
		defer func() { _ = conn.Close() }()
		key := make([]byte, len(door.Key)+1)
		_ = conn.SetDeadline(deadline)
		if _, err := io.ReadFull(conn, key); err != nil || subtle.ConstantTimeCompare(key, []byte(door.Key+"\n")) != 1 {
			return
		}
		_ = conn.SetDeadline(time.Time{})
		_, _ = fmt.Fprintf(conn, remote.Greeting, remote.Protocol, m.Version) // the link breaks too
		m.serve(conn)
	})
	return door, nil
}

func (m *Member) serve(conn net.Conn) {
	var l *link.Link
	l = link.New(m.Life, conn, link.Config{Dir: filepath.Join(m.runs.Files, "hub"), Redact: m.runs.Redact, Handlers: map[string]link.Handler{
		remote.AttachMethod:   link.Handle(func(_ context.Context, a remote.Attach) ([]int64, error) { return m.attach(l, a) }),
		remote.AboutMethod:    link.Handle(m.about),
		remote.KeyboardMethod: link.Handle(m.keyboard),
		remote.CountMethod:    link.Handle(m.count),
		remote.DiffMethod:     link.Handle(func(ctx context.Context, r diff.Range) (diff.Shown, error) { return r.Show(ctx) }),
		remote.FollowMethod:   m.follow,
		remote.FunctionMethod: m.function,
		remote.PauseMethod:    link.Handle(func(_ context.Context, p remote.Pause) (any, error) { return nil, m.pause(p) }),
		remote.ForgetMethod:   link.Handle(func(ctx context.Context, id int64) (any, error) { return nil, m.forget(ctx, id) }),
		remote.LeaveMethod:    link.Handle(m.leave),
		remote.CheckMethod:    link.Handle(func(ctx context.Context, w worktree.Worktree) (any, error) { return nil, w.Check(ctx) }),
		remote.PlanMethod: link.Handle(func(ctx context.Context, p remote.Plan) (worktree.Worktree, error) {
			return m.Builds.Plan(ctx, p.Repo, p.Title, p.Start)
		}),
		remote.HeardMethod: link.Handle(func(_ context.Context, ids [2]string) (bool, error) { return m.runs.Engine.Heard(ids[0], ids[1]), nil }),
		remote.ResumeMethod: link.Handle(func(_ context.Context, at [2]string) (string, error) {
			return m.runs.Engine.ResumeCommand(at[0], at[1]), nil
		}),
	}})
	l.Serve()
	m.state.Change(func() {}) // for those who wait on its end
}

func (m *Member) claim() (claim string, err error) {
	_, err = stored.Get(m.runs.DB, "claim", &claim)
	return claim, err
}

// attach makes l the link to the hub, in place of one that may have broken unnoticed.
func (m *Member) attach(l *link.Link, a remote.Attach) ([]int64, error) {
	if claim, err := m.claim(); err != nil {
		return nil, err
	} else if claim != a.Claim && claim != "" && !a.New {
		return nil, fault.New("refused", "it has been added to another hub since: `bridge computer add` takes it back")
	} else if err := m.runs.DB.Do(stored.Set("claim", a.Claim)); err != nil {
		return nil, err
	}
	var old *link.Link
	if m.state.Change(func() { old, m.hub, m.pauseSeq, m.removed = m.hub, l, 0, false }); old != nil && old != l {
		old.Close()
	}
	return m.held(), m.pause(a.Pause)
}

// held returns the ids of the errands that are going, and of the builds whose end the hub has yet to store.
func (m *Member) held() []int64 {
	ids := slices.Collect(maps.Keys(m.Builds.Orders()))
	m.state.Look(func() { ids = slices.AppendSeq(ids, maps.Keys(m.errands)) })
	slices.Sort(ids)
	return slices.Compact(ids)
}

// leave does not wait for the errands to end, and they do though the hub hangs up.
func (m *Member) leave(context.Context, any) (any, error) {
	m.state.Change(func() { m.removed = true })
	for _, id := range m.held() {
		m.tasks.Go(func() { _ = m.forget(m.Life, id) }) // it fails only at a shutdown
	}
	return nil, errors.Join(m.runs.DB.Do(stored.Set("claim", nil)), runs.SetPaused(m.runs.Paths, false))
}

// pause mirrors the hub's pause file, which scripts here may test. The hub stops its own runs.
func (m *Member) pause(p remote.Pause) (err error) {
	m.state.Look(func() {
		if p.Seq > m.pauseSeq {
			m.pauseSeq, err = p.Seq, runs.SetPaused(m.runs.Paths, p.On)
		}
	})
	m.runs.Schedule()
	return err
}

func (m *Member) about(context.Context, any) (about remote.About, err error) {
	missing := func(format string, args ...any) { about.Missing = append(about.Missing, fmt.Sprintf(format, args...)) }
	cfg := m.runs.Config.Config
	if about.Projects, err = project.List(cfg.ProjectRoots); err != nil {
		missing("%v, in %s", err, cfg.Env)
	}
	for _, engine := range m.runs.Engine.Known() {
		if engine.About().Installed {
			about.Engines = append(about.Engines, engine.Name())
		}
	}
	if len(about.Engines) == 0 {
		missing("no agent was found: install one, or give its full path as BRIDGE_CLAUDE or BRIDGE_CODEX in %s", cfg.Env)
	}
	if _, err := proc.LookPath("git", cfg.ProbeEnv()); err != nil {
		missing("git was not found: builds and /work need it")
	}
	sandbox, err := m.runs.Host.Sandbox()
	if about.Sandbox = sandbox != nil; err != nil && !cfg.NoSandbox {
		missing("commands will each need your button, since there is no sandbox: %v", err)
	}
	if m.SelfStarted.Load() && runtime.GOOS != "linux" {
		missing("its bridge is no service, so an agent may not find its login, or may end with the connection: run `bridge service install` there")
	}
	about.Version = m.Version
	about.Claim, err = m.claim()
	return about, err
}

func (m *Member) keyboard(ctx context.Context, _ any) (remote.Keyboard, error) {
	state, _ := m.Presence.State(ctx) // the keyboard's part never fails
	return remote.Keyboard{Terminals: m.runs.Engine.Terminals(), IdleSeconds: state.IdleSeconds}, nil
}

func (m *Member) count(ctx context.Context, c remote.Count) (remote.Counted, error) {
	zone, _ := time.LoadLocation(c.Zone) // without it, days begin by this computer's
	opts := usage.Options{Since: c.Since, Zone: zone, Labels: c.Labels, LabelKey: remote.LabelKey, Checkouts: c.Checkouts, Counted: map[uint64]bool{}}
	for _, reply := range c.Skip {
		opts.Counted[reply] = true
	}
	report, err := m.Meter.Scan(ctx, opts)
	if err != nil {
		return remote.Counted{}, err
	}
	return remote.Counted{Report: *report, Replies: report.Replies}, nil
}

func (m *Member) function(ctx context.Context, s *link.Stream) (any, error) {
	var f remote.Function
	if err := s.Receive(&f); err != nil {
		return nil, err
	}
	job, end := m.standin(f.Key)
	s.AfterCall(end) // a file in the result lasts as long as the job
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer job.Yield() // which frees any lane that it has held
	return m.Function(ctx, job, f.Name, func(args any) error {
		err := s.Receive(args)
		context.AfterFunc(s.UntilHungUp(ctx), cancel)
		return err
	})
}

func (m *Member) standin(id int64) (*inbox.Job, func()) {
	return m.Sessions.Inbox.Standin(id, 1, chat.Place{}, nil)
}
