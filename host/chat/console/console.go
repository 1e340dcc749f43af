// Package console stands in for Telegram in a terminal, so that the same daemon runs with no bot.
package console

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/chat/telegram"
	"bridge/host/store"
)

// The ids of the person at the terminal, and of the bot.
const (
	User = 1
	Bot  = 2
)

const maxLine = 1 << 20

type object = map[string]any

// Console implements telegram.API. Lines that are typed become updates, and what the bot sends is printed.
type Console struct {
	screen  *screen
	ids     store.Sequence
	updates chan object
	polls   chan struct{} // gets a value when a poll finds nothing to take

	mu      sync.Mutex
	pending object // handed out, and not yet acknowledged
}

// New returns a console that prints to out, in colour if that is a terminal.
func New(out io.Writer, terminal bool) *Console {
	return &Console{
		screen:  &screen{out: out, terminal: terminal, shown: map[int64]string{}},
		updates: make(chan object), polls: make(chan struct{}),
	}
}

func (c *Console) nextID() int64 { return c.ids.Next(time.Now().UnixMilli()) }

// Read sends each line as a message, and returns once the input has ended and the bot has stored all of it.
// "#2" presses the button with that number, and "^ text" replies to the bot's latest message.
func (c *Console) Read(ctx context.Context, in io.Reader) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		if line := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\ufeff")); line != "" {
			select {
			case c.updates <- c.update(ctx, line):
			case <-ctx.Done():
			}
		}
	}
	select {
	case c.polls <- struct{}{}:
	case <-ctx.Done():
	}
	if lines.Err() != nil {
		return fmt.Errorf("cannot read the input, whose lines may hold 1 MB: %w", lines.Err())
	}
	return nil
}

func (c *Console) update(ctx context.Context, line string) object {
	id, me := c.nextID(), object{"id": User, "first_name": "You"}
	message := object{"message_id": id, "date": time.Now().Unix(), "from": me, "chat": object{"id": User, "type": "private"}}
	if digits, marked := strings.CutPrefix(line, "#"); marked {
		if number, err := strconv.Atoi(digits); err == nil {
			button := c.screen.button(ctx, number)
			message["message_id"] = button.message
			return object{"update_id": c.nextID(), "callback_query": object{"id": "0", "from": me, "message": message, "data": button.data}}
		}
	}
	if rest, swipes := strings.CutPrefix(line, "^ "); swipes {
		latest, text := c.screen.latest()
		line, message["reply_to_message"] = rest, object{"message_id": latest, "from": object{"id": Bot}, "text": text}
	}
	message["text"], message["entities"] = line, links(line)
	return object{"update_id": id, "message": message}
}

// Call implements telegram.API.
func (c *Console) Call(ctx context.Context, method string, params telegram.Params) (gjson.Result, error) {
	var result any
	switch method {
	case "getMe":
		result = object{"id": Bot, "username": "console"}
	case "getUpdates":
		result = c.poll(ctx, asJSON(params))
	case "sendRichMessage":
		return gjson.Result{}, &telegram.Error{Status: http.StatusNotFound, Description: "method not found"}
	default:
		id := c.nextID()
		c.screen.show(method, id, asJSON(params))
		result = object{"message_id": id}
	}
	return asJSON(result), nil
}

func asJSON(value any) gjson.Result {
	data, _ := json.Marshal(value) // plain data
	return gjson.ParseBytes(data)
}

func (c *Console) poll(ctx context.Context, params gjson.Result) []object {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending != nil && c.pending["update_id"].(int64) >= params.Get("offset").Int() {
		return []object{c.pending}
	}
	select {
	case c.pending = <-c.updates:
		return []object{c.pending}
	case <-c.polls:
	case <-time.After(time.Duration(params.Get("timeout").Int()) * time.Second):
	case <-ctx.Done():
	}
	return nil
}
