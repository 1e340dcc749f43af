package claude

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent/toolkit"
	"bridge/host/sys/proc"
	"bridge/host/sys/wake"
)

const (
	maxLine    = 64 << 20 // a longer line of output is skipped
	stderrKept = 2 << 10
)

// child is one run of the executable. Its output is always being read and writing to it never blocks, so a
// process that misbehaves cannot hold up its caller.
type child struct {
	tree   *proc.Tree
	stderr toolkit.Tail
	in     *queue[[]byte]
	out    *queue[message]
	alive  context.Context                                        // ends once the process has, and all its output is in out
	booted context.Context                                        // ends once the process takes input
	window context.Context                                        // ends with its answer about the model's context
	serve  func(ctx context.Context, message gjson.Result) object // answers for our MCP server
	calls  atomic.Int32                                           // how many of those answers are being made

	// Only a turn uses these.
	overage  bool     // as the process said last: it tells only of changes
	box      []byte   // the sandbox settings that it has
	hosts    []string // those that its commands have been let through to, which lasts as long as it does
	planning bool     // we have put it in plan mode
	tasks    int      // how many go on in the background
	owed     bool     // one has ended, and the model has yet to hear of it

	mu      sync.Mutex
	pending map[string]context.CancelCauseFunc // the open requests of either side, by id
}

// message is one line of output.
type message struct {
	kind string
	gjson.Result
	open context.Context // for a request: ends when it is withdrawn
}

func spawn(cmd *exec.Cmd, registry *proc.Registry, initialize object, serve func(context.Context, gjson.Result) object) (*child, error) {
	alive, ended := context.WithCancel(context.Background())
	c := &child{in: newQueue[[]byte](), out: newQueue[message](), alive: alive, serve: serve, pending: map[string]context.CancelCauseFunc{}}
	stdin, input, err := os.Pipe()
	if err != nil {
		ended()
		return nil, err
	}
	output, stdout := io.Pipe()
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdin, stdout, &c.stderr, time.Second
	c.tree, err = proc.Start(cmd, registry)
	_ = stdin.Close()
	if err != nil {
		ended()
		return nil, errors.Join(err, input.Close())
	}
	c.booted, c.window = c.request(initialize), c.request(object{"subtype": "get_context_usage", "detail": "summary"})
	go func() {
		defer ended()
		var pumps sync.WaitGroup
		pumps.Go(func() { c.write(input) })
		pumps.Go(func() { c.read(output) })
		<-c.tree.Done()
		_, _ = input.Close(), stdout.Close()
		pumps.Wait()
	}()
	return c, nil
}

func (c *child) send(value object) {
	line, _ := json.Marshal(value) // only strings, maps and JSON that the process itself wrote
	c.in.put(append(line, '\n'))
}

// request sends a request, and returns a context that ends with its answer or with the process.
func (c *child) request(request object) context.Context {
	id := rand.Text()
	defer c.send(object{"type": "control_request", "request_id": id, "request": request})
	return c.openRequest(id)
}

// response is the answer to a request, as the cause with which its context ends.
type response struct{ gjson.Result }

func (r response) Error() string { return r.Get("error").Str }

// answerTo returns what the process has answered to a request, which is nothing while that is open.
func answerTo(request context.Context) gjson.Result {
	r, _ := errors.AsType[response](context.Cause(request))
	return r.Result
}

// call sends a request and waits for its answer.
func (c *child) call(ctx context.Context, request object) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	open := c.request(request)
	select {
	case <-open.Done():
	case <-ctx.Done():
	}
	if answer := answerTo(open); answer.Get("subtype").Str == "success" {
		return answer.Get("response"), nil
	}
	return gjson.Result{}, fmt.Errorf("the agent did not take %s: %w", request["subtype"], cmp.Or(context.Cause(open), ctx.Err()))
}

// reply answers a request of the process.
func (c *child) reply(id string, answer object) {
	c.send(object{"type": "control_response", "response": object{"subtype": "success", "request_id": id, "response": answer}})
}

// busy reports whether background work goes on, or has yet to be answered for.
func (c *child) busy() bool { return (c.tasks > 0 || c.owed) && c.alive.Err() == nil }

func (c *child) interrupt() {
	c.send(object{"type": "control_request", "request_id": "interrupt", "request": object{"subtype": "interrupt"}})
}

// stop ends the process and all that it started.
func (c *child) stop(grace time.Duration) {
	c.tree.Stop(grace)
	<-c.alive.Done()
}

// epitaph says why an ended process went.
func (c *child) epitaph() string {
	status := "exited"
	if err := c.tree.Wait(); err != nil {
		status = err.Error()
	}
	return cmp.Or(strings.TrimSpace(c.stderr.Last(stderrKept)), status)
}

func (c *child) write(input io.Writer) {
	for {
		select {
		case <-c.in.ready:
			if line, ok := c.in.take(); ok {
				_, _ = input.Write(line) // a process that takes no input is found out by its silence
			}
		case <-c.tree.Done():
			return
		}
	}
}

func (c *child) read(output io.Reader) {
	reader := bufio.NewReaderSize(output, 16<<10)
	var line strings.Builder
	for size := 0; ; {
		piece, err := reader.ReadSlice('\n')
		if size += len(piece); size <= maxLine {
			line.Write(piece)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if size <= maxLine {
			c.accept(line.String())
		}
		if err != nil {
			return
		}
		line.Reset()
		size = 0
	}
}

func (c *child) accept(line string) {
	if !strings.HasPrefix(line, "{") || !json.Valid([]byte(line)) { // such as the last line of a killed process
		return
	}
	m := message{Result: gjson.Parse(line)}
	switch m.kind = m.Get("type").Str; m.kind {
	case "control_cancel_request":
		c.closeRequest(m.Get("request_id").Str, nil)
	case "control_response":
		c.closeRequest(m.Get("response.request_id").Str, response{m.Get("response")})
	case "control_request":
		id := m.Get("request_id").Str
		if m.open = c.openRequest(id); m.Get("request.subtype").Str != "mcp_message" {
			c.out.put(m)
			return
		}
		go func() { // these come between turns too, and a call may take minutes
			defer c.closeRequest(id, nil)
			c.calls.Add(1)
			defer c.calls.Add(-1)
			c.reply(id, object{"mcp_response": c.serve(m.open, m.Get("request.message"))})
		}()
	case "system", "stream_event", "assistant", "user", "rate_limit_event", "result":
		c.out.put(m)
	}
}

func (c *child) openRequest(id string) (open context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	open, c.pending[id] = context.WithCancelCause(c.alive)
	return open
}

func (c *child) closeRequest(id string, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.pending[id]; cancel != nil {
		cancel(cause)
		delete(c.pending, id)
	}
}

// queue is a channel whose sender never waits.
type queue[T any] struct {
	mu    sync.Mutex
	items []T
	ready wake.Signal // holds a token while there may be an item
}

func newQueue[T any]() *queue[T] { return &queue[T]{ready: wake.New()} }

func (q *queue[T]) put(item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.items = append(q.items, item)
	q.ready.Send()
}

func (q *queue[T]) take() (item T, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.items) == 0 {
		return item, false
	}
	item, q.items[0] = q.items[0], item
	if q.items = q.items[1:]; len(q.items) > 0 {
		q.ready.Send()
	}
	return item, true
}
