package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/toolkit"
	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
)

// off lists the features that would act outside the profile, reach the network, or start a repository's programs.
const off = `shell_tool view_image apps plugins hooks goals memories multi_agent image_generation browser_use computer_use tool_suggest
	sleep_tool shell_snapshot skill_mcp_dependency_install unbounded_connection_retries`

var switches = []string{
	"agents.enabled=false", "skills.include_instructions=false", "analytics.enabled=false", "check_for_update_on_startup=false",
	"tools.update_plan.enabled=true", "features.default_mode_request_user_input=true", "suppress_unstable_features_warning=true",
}

// server is one run of `codex app-server`. It speaks JSON-RPC as an ACP agent does.
type server struct {
	tree   *proc.Tree
	conn   *acp.Connection
	stderr toolkit.Tail
	ready  func() error
	input  io.Closer
}

type handler func(method string, params gjson.Result) (any, error)

func (e Engine) spawn(env []string, registry *proc.Registry, handle handler) (*server, error) {
	program, err := e.find()
	if err = cmp.Or(err, e.shareLogin(), e.followMove()); err != nil {
		return nil, err
	}
	args := []string{program, "app-server"}
	for name := range strings.FieldsSeq(off) {
		args = append(args, "-c", "features."+name+"=false")
	}
	for _, setting := range switches {
		args = append(args, "-c", setting)
	}
	cmd, err := proc.Command(args, e.private(), append(slices.Clone(env), "CODEX_HOME="+e.private()))
	if err != nil {
		return nil, err
	}
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = stdin.Close() }()
	s := &server{input: input}
	output, stdout := io.Pipe()
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdin, stdout, &s.stderr, time.Second
	if s.tree, err = proc.Start(cmd, registry); err != nil {
		return nil, errors.Join(err, input.Close())
	}
	s.conn = acp.NewConnection(func(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
		if handle == nil {
			return nil, nil
		}
		result, err := handle(method, gjson.ParseBytes(params))
		if err != nil {
			return nil, acp.NewMethodNotFound(method)
		}
		return result, nil
	}, input, output)
	s.conn.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		select {
		case <-s.tree.Done():
		case <-s.conn.Done(): // as after a line that is too long
			_ = output.Close()
			s.tree.Stop(0)
		}
		_, _ = input.Close(), stdout.Close()
	}()
	s.ready = sync.OnceValue(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		_, err := s.request(ctx, "initialize", object{"clientInfo": object{"name": "bridge", "version": "1"}, "capabilities": object{"experimentalApi": true}})
		return cmp.Or(err, s.conn.SendNotification(ctx, "initialized", nil))
	})
	return s, nil
}

func (s *server) call(ctx context.Context, method string, params object) (gjson.Result, error) {
	if err := s.ready(); err != nil {
		return gjson.Result{}, err
	}
	return s.request(ctx, method, params)
}

func (s *server) request(ctx context.Context, method string, params object) (gjson.Result, error) {
	result, err := acp.SendRequest[json.RawMessage](s.conn, ctx, method, params)
	if refused, ok := errors.AsType[*acp.RequestError](err); !s.alive() {
		err = s.epitaph()
	} else if ok {
		err = errors.New(refused.Message)
	}
	return gjson.ParseBytes(result), err
}

func (s *server) alive() bool {
	select {
	case <-s.conn.Done():
		return false
	default:
		return true
	}
}

// epitaph says why an ended process went.
func (s *server) epitaph() error {
	status := cmp.Or(s.tree.Wait(), errors.New("exited"))
	return fault.New(agent.CodeKilled, "%s", cmp.Or(strings.TrimSpace(s.stderr.Last(2000)), status.Error()))
}

func (s *server) stop() {
	_ = s.input.Close()
	s.tree.Stop(2 * time.Second)
	<-s.conn.Done()
}
