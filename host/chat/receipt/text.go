package receipt

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"bridge/host/chat/render"
)

// Line sums a story up in one line for a terminal.
func (s *Story) Line() string {
	return fmt.Sprintf("%d  %s  %s  %s", s.ID, s.Received.Format(time.DateTime), cmp.Or(s.Route, "-"), Quote(cmp.Or(s.Text, s.Kind), 60))
}

// Report tells a story for a terminal.
func (s *Story) Report() string {
	var out strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&out, "%-9s %s\n", label, render.Visible(fmt.Sprintf(format, args...)))
	}
	line("id", "%d, %s in chat %d", s.ID, strings.TrimSuffix(s.Name+" from "+s.From, " from "), s.Chat)
	if s.Kind != "" {
		line(s.Kind, "%s", Quote(s.Text, excerptChars+1))
	}
	line("received", "%s", s.Received.Format(time.DateTime))
	if s.Late > 0 {
		line("waited", "%s at Telegram, while the bridge was not receiving", seconds(s.Late))
	}
	if s.Route != "" || s.Why != "" {
		line("route", "%s", strings.TrimSuffix(cmp.Or(s.Route, "none")+": "+s.Why, ": "))
	}
	if s.Retries > 0 {
		line("retries", "%d", s.Retries)
	}
	for _, r := range s.Runs {
		if r.Waited >= 1 {
			line("waited", "%s for its turn", seconds(r.Waited))
		}
		if r.Finished.IsZero() {
			line("run", "%s, going since %s", r.Profile, r.Started.Format(time.TimeOnly))
			continue
		}
		u := r.Usage
		line("run", "%s with %s for %s: %s", r.Profile, cmp.Or(r.Model, "no model"), seconds(r.Finished.Sub(r.Started).Seconds()), cmp.Or(r.Code, "ok"))
		cost := fmt.Sprintf("$%.4f", u.CostUSD)
		if u.Estimated {
			cost += " (estimate)"
		} else if u.CostUSD == 0 {
			cost = "no price"
		}
		line("tokens", "%d in, %d out, %d cache read, %d cache write, %s", u.Input, u.Output, u.CacheRead, u.CacheWrite, cost)
	}
	if s.Outcome != "" && len(s.Runs) == 0 {
		line("run", "none of its own: %s", s.Outcome)
	}
	if s.Error != "" {
		line("error", "%s", s.Error)
	}
	for _, r := range s.Replies {
		line("reply", "%s: %s", Quote(r.Text, 60), r.outcome(s.Received))
	}
	if s.Done.IsZero() {
		line("state", "still being handled, or waiting for its turn")
	} else if len(s.Replies) == 0 {
		line("reply", "none")
	}
	return out.String()
}

func (r Reply) outcome(received time.Time) string {
	switch r.State {
	case "sent":
		return "delivered after " + seconds(r.Finished.Sub(received).Seconds())
	case "failed":
		return "refused by Telegram: " + r.Error
	case "parked":
		return "kept until that chat writes to the bot: " + r.Error
	}
	return "not delivered yet; `bridge status` says why"
}

func seconds(n float64) string {
	return time.Duration(n * float64(time.Second)).Round(time.Millisecond).String()
}

// Quote shows the start of anyone's text on one line, with nothing in it that a terminal would act on.
func Quote(text string, limit int) string {
	return `"` + strings.ReplaceAll(render.Visible(shorten(text, limit)), "\n", `\n`) + `"`
}
