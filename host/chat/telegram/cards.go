package telegram

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// cardKinds are the kinds of message that hold fields and no typed text.
var cardKinds = []string{"poll", "checklist", "dice", "invoice", "game", "giveaway", "story", "widget"}

// card writes such a message out, and returns its kind or "". Figures go under Telegram's own names for them.
func (b *body) card(m fields) string {
	if m.has("giveaway_winners") {
		m = fields{"giveaway": m["giveaway_winners"]}
	}
	i := slices.IndexFunc(cardKinds, m.has)
	if i < 0 {
		return ""
	}
	kind := cardKinds[i]
	f := m.object(kind)
	for _, key := range []string{"question", "title", "description", "text", "prize_description"} {
		if f.has(key) {
			b.paragraph(func() { b.text(f, key, key+"_entities") })
		}
	}
	b.attach(f)
	b.paragraph(func() {
		switch kind {
		case "poll":
			b.poll(f)
		case "checklist":
			for _, raw := range f["tasks"].Array() {
				task := fields(raw.Map())
				b.WriteString("- " + checkbox(task["completion_date"].Int() != 0 || task.has("completed_by_user") || task.has("completed_by_chat")))
				b.text(task, "text", "text_entities")
				b.WriteByte('\n')
			}
		case "dice":
			b.WriteString(f["emoji"].String() + " " + f["value"].String())
		case "invoice":
			b.WriteString(price(f["total_amount"].Float(), f["currency"].String()))
		case "giveaway":
			b.giveaway(f)
		case "story": // a bot is told only whose it is
			b.WriteString(f.object("chat").name())
			if link := f.object("chat").link(); link != "" {
				b.WriteString(" " + link + "/s/" + f["id"].String())
			}
		case "widget":
			b.span("pre", "html", func() { b.WriteString(f["html"].String()) })
		}
	})
	return kind
}

func (b *body) poll(f fields) {
	b.attach(f.object("media"))
	correct := append(f["correct_option_ids"].Array(), f["correct_option_id"].Array()...)
	for i, raw := range f["options"].Array() {
		option := fields(raw.Map())
		b.WriteString("- ")
		b.text(option, "text", "text_entities")
		b.attach(option.object("media"))
		if votes := option["voter_count"].Int(); votes > 0 {
			fmt.Fprintf(b, " (🗳 %d)", votes)
		}
		if slices.ContainsFunc(correct, func(id gjson.Result) bool { return id.Int() == int64(i) }) {
			b.WriteString(" ✓")
		}
		b.WriteByte('\n')
	}
	b.paragraph(func() { b.text(f, "explanation", "explanation_entities") })
	b.attach(f.object("explanation_media"))
}

func (b *body) giveaway(f fields) {
	for _, key := range []string{"prize_star_count", "premium_subscription_month_count", "winner_count"} {
		if f.has(key) {
			fmt.Fprintf(b, "- %s: %s\n", key, f[key])
		}
	}
	fmt.Fprintf(b, "- winners_selection_date: %s\n", utc(f["winners_selection_date"]))
	for _, key := range []string{"chat", "chats", "winners"} {
		for _, who := range f[key].Array() {
			fmt.Fprintf(b, "- %s: %s\n", strings.TrimSuffix(key, "s"), fields(who.Map()).name())
		}
	}
}

// price writes an amount that is given in a currency's smallest unit.
func price(amount float64, code string) string {
	digits := 2
	switch code {
	case "XTR", "CLP", "ISK", "JPY", "KRW", "PYG", "UGX", "VND":
		digits = 0
	case "BHD", "IQD", "JOD":
		digits = 3
	}
	return fmt.Sprintf("%.*f %s", digits, amount/math.Pow10(digits), code)
}
