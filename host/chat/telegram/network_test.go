package telegram

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
)

const pollWait = 30 * time.Second

// line runs the real client and poller over pipes, so that hours of bad network take no time.
type line struct {
	*Poller
	// poll writes the answer to the nth getUpdates, counted from 1.
	poll        func(n int, conn net.Conn)
	refuseUntil time.Time // from the first poll until then, no connection is accepted

	mu     sync.Mutex
	polls  int
	states []string // each change of health
	texts  []string
}

// run polls until the test ends. It must be called in a synctest bubble.
func (l *line) run(t *testing.T) {
	client := NewClient("http://telegram.test", "token", strings.Clone)
	transport := client.http.Transport.(*http.Transport)
	transport.Proxy, transport.DialContext = nil, l.dial
	l.Poller = NewPoller(PollConfig{
		API: client, Wait: pollWait, Log: slog.New(slog.DiscardHandler),
		Report: func(h Health) {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.states = slices.Compact(append(l.states, h.State))
		},
		Commit: func(_ Identity, batch []gjson.Result) error {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.texts = append(l.texts, batch[0].Get("message.text").Str)
			return nil
		},
	})
	go l.Run(t.Context())
	t.Cleanup(func() { time.Sleep(time.Hour) }) // the server's sleeps end
}

func (l *line) dial(context.Context, string, string) (net.Conn, error) {
	if time.Now().Before(l.refuseUntil) && l.count() > 0 {
		return nil, errors.New("connection refused")
	}
	ours, theirs := net.Pipe()
	go l.serve(theirs)
	return ours, nil
}

func (l *line) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	request, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil {
		return
	}
	_, _ = io.Copy(io.Discard, request.Body)
	if path.Base(request.URL.Path) == "getMe" {
		answer(conn, http.StatusOK, `{"ok":true,"result":{"id":42}}`)
		return
	}
	l.mu.Lock()
	l.polls++
	n := l.polls
	l.mu.Unlock()
	l.poll(n, conn)
}

func (l *line) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.polls
}

// expect lets time pass, and checks every state so far and then every message.
func (l *line) expect(t *testing.T, after time.Duration, want string) {
	t.Helper()
	time.Sleep(after)
	synctest.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	if got := fmt.Sprint(l.states, l.texts); got != want {
		t.Errorf("after %d polls: got %s, want %s", l.polls, got, want)
	}
}

func answer(conn net.Conn, status int, body string) {
	_, _ = fmt.Fprintf(conn, "HTTP/1.1 %d -\r\nConnection: close\r\n\r\n%s", status, body) // the client may have left
}

func conflict(conn net.Conn) {
	answer(conn, http.StatusConflict, `{"ok":false,"error_code":409,"description":"Conflict: terminated by other getUpdates request"}`)
}

func message(conn net.Conn) {
	answer(conn, http.StatusOK, `{"ok":true,"result":[{"update_id":1,"message":{"text":"heard"}}]}`)
}

func nothingAfter(wait time.Duration, conn net.Conn) {
	time.Sleep(wait)
	answer(conn, http.StatusOK, `{"ok":true,"result":[]}`)
}

func TestPollingResumesAfterTwentyConflictsAndShowsThemMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &line{poll: func(n int, conn net.Conn) {
			switch {
			case n <= 20:
				conflict(conn)
			case n == 21:
				message(conn)
			default:
				nothingAfter(pollWait, conn)
			}
		}}
		l.run(t)
		l.expect(t, 20*time.Second, "[conflict] []")
		if h := l.Health(); h.State != Conflict || !strings.Contains(h.Error, "409") {
			t.Errorf("the health is %+v", h)
		}
		l.expect(t, 20*time.Second, "[conflict ok] [heard]")
	})
}

func TestThirtySecondsOfConflictCostUnderOneRequestASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &line{poll: func(_ int, conn net.Conn) {
			time.Sleep(time.Millisecond) // so that even a poller that spins lets time pass
			conflict(conn)
		}}
		l.run(t)
		l.expect(t, 30*time.Second, "[conflict] []")
		if n := l.count(); n < 10 || n >= 30 {
			t.Errorf("it polled %d times", n)
		}
	})
}

func TestAnUnansweredPollAndThenRefusedConnectionsMendUnaided(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &line{refuseUntil: time.Now().Add(20 * time.Second), poll: func(n int, conn net.Conn) {
			switch n {
			case 1:
				time.Sleep(time.Hour)
			case 2:
				message(conn)
			default:
				nothingAfter(pollWait, conn)
			}
		}}
		l.run(t)
		l.expect(t, 19*time.Second, "[stalled unreachable] []")
		l.expect(t, 11*time.Second, "[stalled unreachable ok] [heard]")
	})
}

func TestAnIdleHourOfPollsAnsweredTwoSecondsLateHasNoError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &line{poll: func(n int, conn net.Conn) {
			held := pollWait
			if n == 1 {
				held = 0 // the first poll asks for no wait
			}
			nothingAfter(held+2*time.Second, conn)
		}}
		l.run(t)
		l.expect(t, time.Hour, "[ok] []")
		if n := l.count(); n < 100 {
			t.Errorf("it polled %d times", n)
		}
	})
}

func TestAnEndlessAnswerIsCutOffAtTheLimitAndPollingGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		taken := make(chan int, 1)
		l := &line{poll: func(n int, conn net.Conn) {
			switch n {
			case 1:
				answer(conn, http.StatusOK, `{"ok":true,"result":["`)
				sent, piece := 0, []byte(strings.Repeat("x", 1<<20))
				for _, err := conn.Write(piece); err == nil && sent < 2*maxResponse; _, err = conn.Write(piece) {
					sent += len(piece)
				}
				taken <- sent
			case 2:
				message(conn)
			default:
				nothingAfter(pollWait, conn)
			}
		}}
		l.run(t)
		l.expect(t, 0, "[unreachable] []")
		if h := l.Health(); !strings.Contains(h.Error, "over the limit of 64 MB") {
			t.Errorf("the health is %+v", h)
		}
		l.expect(t, time.Second, "[unreachable ok] [heard]")
		if sent := <-taken; sent > maxResponse+1<<20 {
			t.Errorf("it read %d MB", sent>>20)
		}
	})
}
