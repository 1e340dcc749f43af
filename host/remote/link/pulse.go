package link

import (
	"context"
	"io"
	"time"

	"bridge/host/sys/backoff"
)

// A computer that falls asleep, or a frozen daemon behind a working ssh, closes nothing. Only a ping shows that it has
// gone, and one is sent only when something is wanted of it, so an idle link carries nothing.

// listening notes each sign of life.
type listening struct {
	io.ReadWriteCloser
	link *Link
}

func (c listening) Read(p []byte) (int, error) {
	n, err := c.ReadWriteCloser.Read(p)
	if l := c.link; n > 0 {
		l.pulse.Change(func() {
			l.heard = time.Now()
			l.setSilent(false)
		})
	}
	return n, err
}

// setSilent needs the lock.
func (l *Link) setSilent(silent bool) {
	if l.silent != silent && l.OnSilence != nil {
		go l.OnSilence()
	}
	l.silent = silent
}

// Silent reports whether the other side has left a ping unanswered, and said nothing since. It may yet.
func (l *Link) Silent() (silent bool) {
	if l != nil {
		l.pulse.Look(func() { silent = l.silent })
	}
	return silent
}

// Fresh reports whether the other side has just been heard.
func (l *Link) Fresh() (fresh bool) {
	if l.Works() {
		l.pulse.Look(func() { fresh = time.Since(l.heard) < freshFor })
	}
	return fresh
}

// Probe reports whether the other side is there. That takes one round trip unless the link is fresh, and doubt at most.
func (l *Link) Probe(ctx context.Context) bool {
	began := time.Now()
	if fresh := l.Fresh(); fresh || !l.Works() {
		return fresh
	}
	l.ping()
	return l.pulse.Until(ctx, func() bool { return l.heard.After(began) || l.silent || !l.pinging }) && l.Works() && !l.Silent()
}

// ping asks the other side whether it is there, unless that is under way.
func (l *Link) ping() {
	began, busy := time.Now(), false
	if l.pulse.Look(func() { busy, l.pinging = l.pinging, true }); busy {
		return
	}
	go func() {
		defer l.pulse.Change(func() { l.pinging = false })
		defer backoff.AfterFunc(doubt, func() { l.pulse.Change(func() { l.setSilent(l.heard.Before(began)) }) }).Stop()
		// Behind a large file on a slow line the answer may be late, while other bytes come.
		if _, err := l.session.Ping(); err != nil && !l.Fresh() {
			l.Close()
		}
	}()
}

// watch pings while a call is open. Only the hub does so more than once, since a session may listen for hours and must
// not keep the hub awake.
func (l *Link) watch(open context.Context) {
	for backoff.Sleep(open, pingEvery) && l.Works() {
		if l.ping(); l.Computer == "" {
			return
		}
	}
}
