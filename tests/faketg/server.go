// Package faketg is a strict fake of the Telegram Bot API, with a user on the other side of it.
//
//	tg := faketg.New(t)
//	// Start the bot with tg.URL, tg.Token and faketg.Owner.
//	tg.Send("run the tests")
//	tg.Press(tg.WaitMessage("go test"), "Allow")
//	tg.WaitMessage("passed")
//
// It refuses what Telegram refuses, in Telegram's words, and rewrites text as Telegram does. It is stricter in two
// ways: it refuses parse_mode, and entities that are nested against the rules. It applies no rate limit unless Throttle
// or Fail asks for one. Methods are safe for concurrent use, but those that can fail the test belong on its goroutine.
package faketg

import (
	"fmt"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// The cast. The bot may write to Owner, Group and Forum from the start, and to any other chat once it has written.
const (
	Owner    = 1001
	Stranger = 666
	Group    = -1001000000007
	Forum    = -1001000000008
	BotID    = 42
	Username = "bridge_test_bot"
)

// Server is the API server. It embeds its first bot, so most tests need nothing else.
type Server struct {
	*Bot
	URL string
	// Patience is how long a wait lasts before it fails the test.
	Patience time.Duration

	t       testing.TB
	closing chan struct{}

	mu        sync.Mutex // guards everything of the server and of its bots
	bots      map[string]*Bot
	ahead     time.Duration
	throttled bool
	local     string // the folder that stands for a self-hosted server's disk
}

// Bot is one bot's account: its queue of updates, its chats and the calls that it has made.
type Bot struct {
	ID       int64
	Token    string
	Username string

	s        *Server
	changed  signal
	queue    queue
	faults   []*activeFault
	threaded bool

	chats    map[int64]*chat
	lastID   int
	messages []*message // in order of sending
	sent     []*message // those by the bot
	history  []*message // one entry for each change to a message
	files    map[string]*File
	paths    map[string]*File
	presses  map[string]*press
	commands map[int64][]Command // by chat; 0 for every chat

	calls      []*Call
	next       int
	callsSeen  map[string]int
	textsFound map[string]*found
}

// New starts a server on the loopback interface, and stops it when the test ends.
func New(t testing.TB) *Server {
	s := Offline(t)
	server := httptest.NewServer(s)
	s.URL = server.URL
	t.Cleanup(func() {
		close(s.closing)
		server.CloseClientConnections()
		server.Close()
	})
	return s
}

// Offline returns a server that listens nowhere, for a test in a synctest bubble to call as an http.Handler.
func Offline(t testing.TB) *Server {
	s := &Server{t: t, Patience: time.Minute, closing: make(chan struct{}), bots: map[string]*Bot{}}
	s.Bot = s.AddBot(BotID, Username)
	return s
}

// AddBot adds a bot with a token, a queue and chats of its own.
func (s *Server) AddBot(id int64, username string) *Bot {
	b := &Bot{
		ID: id, Username: username, Token: fmt.Sprintf("%d:AAFakeSecretForTests_%014d", id, id), s: s,
		queue:  queue{nextID: 700000100, all: map[int64]update{}},
		lastID: 1000, // above the fixtures' ids
		chats:  map[int64]*chat{}, files: map[string]*File{}, paths: map[string]*File{}, presses: map[string]*press{},
		commands: map[int64][]Command{}, callsSeen: map[string]int{}, textsFound: map[string]*found{},
	}
	defer b.lock()()
	for _, id := range []int64{Owner, Group, Forum} {
		b.chat(id)
	}
	s.bots[b.Token] = b
	return b
}

// Advance moves the server's clock forward, which ages updates, button presses and messages.
func (s *Server) Advance(d time.Duration) {
	defer s.lock()()
	s.ahead += d
}

// ServeLocalFiles makes getFile act as on a self-hosted server: no size limit, and an absolute path to read.
func (s *Server) ServeLocalFiles() {
	defer s.lock()()
	s.local = s.t.TempDir()
}

func (b *Bot) now() time.Time { return time.Now().Add(b.s.ahead) }

// lock is for `defer b.lock()()`.
func (b *Bot) lock() (unlock func()) {
	b.s.mu.Lock()
	return b.s.mu.Unlock
}

// signal wakes everyone who waits for a change. It is used under the server's lock.
type signal struct{ ch chan struct{} }

func (s *signal) wait() <-chan struct{} {
	if s.ch == nil {
		s.ch = make(chan struct{})
	}
	return s.ch
}

func (s *signal) fire() {
	if s.ch != nil {
		close(s.ch)
		s.ch = nil
	}
}
