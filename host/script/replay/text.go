package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"bridge/host/chat/receipt"
)

const shownChars = 100

// Text lists the differences for a terminal. Those that depend on what is not stored are only counted, unless all.
func (r Report) Text(all bool) string {
	var out strings.Builder
	unsure, causes := 0, map[string]bool{}
	for _, d := range r.Differences {
		if len(d.DependsOn) > 0 {
			unsure++
		}
		for _, name := range d.DependsOn {
			causes[name] = true
		}
		if all || len(d.DependsOn) == 0 {
			out.WriteString(d.text())
		}
	}
	fmt.Fprintf(&out, "%d of %d messages would differ.\n", len(r.Differences)-unsure, r.Messages)
	if unsure > 0 {
		fmt.Fprintf(&out, "%d more cannot be compared, because what %s answered is not stored. --all lists them.\n",
			unsure, strings.Join(slices.Sorted(maps.Keys(causes)), ", "))
	}
	return out.String()
}

func (d Difference) text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%d  %s  %s\n", d.ID, d.Time.Format(time.DateTime), receipt.Quote(d.Text, shownChars))
	if d.Was.Route != d.Now.Route {
		fmt.Fprintf(&out, "  route  %s -> %s\n", d.Was.Route, cmp.Or(d.Now.Route, "none"))
	}
	if !slices.Equal(d.Was.Replies, d.Now.Replies) {
		was, now := []rune(strings.Join(d.Was.Replies, " | ")), []rune(strings.Join(d.Now.Replies, " | "))
		same := 0
		for same < min(len(was), len(now)) && was[same] == now[same] {
			same++
		}
		// Long replies are shown from shortly before where they part.
		from, cut := 0, ""
		if same > shownChars/2 {
			from, cut = same-shownChars/4, "…"
		}
		fmt.Fprintf(&out, "  was    %s\n  now    %s\n",
			receipt.Quote(cut+string(was[from:]), shownChars), receipt.Quote(cut+string(now[from:]), shownChars))
	}
	if len(d.DependsOn) > 0 {
		fmt.Fprintf(&out, "  depends on %s\n", strings.Join(d.DependsOn, ", "))
	}
	return out.String() + "\n"
}
