// Package mcp offers reply, notify and ask as tools of the Model Context Protocol.
package mcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bridge/host/sessions"
)

// Server speaks for one session.
type Server struct {
	Version string
	Session string // its name, by default as for sessions.NewClient
	// Spoke is called each time that the owner is written to.
	Spoke func()
}

type replyArgs struct {
	Text string `json:"text" jsonschema:"The answer, in Markdown."`
	To   int64  `json:"to,omitempty" jsonschema:"The id of the message to answer. By default all that were taken."`
}

type notifyArgs struct {
	Text   string `json:"text" jsonschema:"The message, in Markdown."`
	File   string `json:"file,omitempty" jsonschema:"The path of a file to send with it."`
	Report bool   `json:"report,omitempty" jsonschema:"Also keep it as the latest report."`
}

type askArgs struct {
	Question string   `json:"question" jsonschema:"The question, in Markdown, with all that is needed to answer it."`
	Choices  []string `json:"choices,omitempty" jsonschema:"Answers to offer as buttons."`
	Exact    string   `json:"exact,omitempty" jsonschema:"For money and other grave steps: a phrase that the owner must type to approve."`
	Timeout  any      `json:"timeout,omitempty" jsonschema:"How long to wait: seconds, or a duration such as 5m. By default six hours."`
}

// Serve answers on standard input and output until the client leaves or ctx ends.
func (s Server) Serve(ctx context.Context) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "bridge", Version: s.Version}, nil)
	add(server, "reply", "Answer the Telegram messages that `bridge poll` handed you.", s.reply)
	add(server, "notify", "Send a message to the owner's phone, without waiting for an answer.", s.notify)
	add(server, "ask", "Ask the owner a question on their phone, and wait for the answer. "+
		"An error means that there is no answer: do not guess one.", s.ask)
	in := &requests{Closer: os.Stdin, in: bufio.NewReader(os.Stdin), out: os.Stdout}
	err := server.Run(ctx, &sdk.IOTransport{Reader: in, Writer: os.Stdout, MaxLineLength: 2 * maxRequest})
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func add[A any](server *sdk.Server, name, description string, call func(context.Context, A) (string, error)) {
	sdk.AddTool(server, &sdk.Tool{Name: name, Description: description},
		func(ctx context.Context, _ *sdk.CallToolRequest, args A) (*sdk.CallToolResult, any, error) {
			text, err := call(ctx, args)
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, err
		})
}

func (s Server) sent(delay string, err error) (string, error) {
	if err != nil {
		return "", err
	}
	if s.Spoke(); delay != "" {
		return delay, nil
	}
	return "sent", nil
}

func (s Server) reply(ctx context.Context, a replyArgs) (string, error) {
	return s.sent(sessions.SendReply(ctx, sessions.ReplyRequest{Replied: sessions.Replied{Text: a.Text}, To: a.To}))
}

// Each call makes its own client, so that a server which started before `bridge setup` works after it.
func (s Server) notify(ctx context.Context, a notifyArgs) (string, error) {
	client, err := sessions.NewClient(s.Session)
	if err != nil {
		return "", err
	}
	return s.sent(client.Notify(ctx, sessions.Notice{Text: a.Text, Markdown: true, File: a.File, Report: a.Report}))
}

func (s Server) ask(ctx context.Context, a askArgs) (answer string, err error) {
	client, err := sessions.NewClient(s.Session)
	if err != nil {
		return "", err
	}
	timeout := sessions.Configured
	if a.Timeout != nil && a.Timeout != 0.0 {
		if timeout, err = sessions.Timeout("timeout", fmt.Sprint(a.Timeout)); err != nil {
			return "", err
		}
	}
	question := sessions.Question{Text: a.Question, Markdown: true, Choices: a.Choices, Exact: a.Exact}
	err = client.Ask(ctx, question, timeout, func(reply sessions.Reply) error {
		answer = reply.Text
		return ctx.Err()
	})
	if err == nil || errors.Is(err, sessions.ErrTimeout) || errors.Is(err, sessions.ErrStopped) {
		s.Spoke()
	}
	return answer, err
}
