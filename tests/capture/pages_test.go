package capture_test

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/html/charset"

	"bridge/tests/harness"
	"bridge/tests/must"
)

type served struct{ contentType, refresh, body string }

// serving starts a site of the given pages by path, which the bridge may read.
func serving(w *harness.World, t *testing.T, pages map[string]served) *site {
	s := newSite(t, func(out http.ResponseWriter, r *http.Request) {
		page := pages[strings.TrimPrefix(r.URL.Path, "/")]
		out.Header().Set("Content-Type", page.contentType)
		out.Header().Set("Refresh", page.refresh)
		_, _ = io.WriteString(out, page.body)
	})
	w.Lua(s.allowed()).Start()
	return s
}

func encoded(label, text string) string {
	enc, _ := charset.Lookup(label)
	return must.Get(enc.NewEncoder().String(text))
}

func TestPagesAreDecodedAsInABrowser(t *testing.T) {
	const (
		german   = "Viele Grüße aus München, wo die Bäckerei schon früh öffnet und das Brot noch warm ist."
		french   = "Le café ouvre très tôt, et le pain est encore chaud quand le premier train arrive à la gare."
		english  = "The baker’s loaf costs £3, and it is still warm when the first train comes in."
		polish   = "Piekarnia otwiera się wcześnie, a chleb jest jeszcze ciepły, kiedy przyjeżdża pierwszy pociąg."
		russian  = "Пекарня открывается рано, и хлеб ещё тёплый, когда на станцию приходит первый поезд из города."
		greek    = "Ο φούρνος ανοίγει νωρίς και το ψωμί είναι ακόμα ζεστό όταν φτάνει το πρώτο τρένο από την πόλη."
		japanese = "パン屋は朝早くから開いていて、最初の電車が来るときには、まだパンが温かいのです。"
		chinese  = "面包店很早就开门了，第一班火车到的时候，我们的面包还是热的，大家都很喜欢这个地方。"
		korean   = "빵집은 아침 일찍 문을 열고, 첫 기차가 들어올 때에도 빵은 아직 따뜻하다고 사람들이 말한다."
	)
	page := func(head, text string) string {
		return "<html><head><script>" + strings.Repeat("var padding = 1;\n", 700) + "</script>" + head + "</head><body><p>" + text + "</p></body></html>"
	}
	pages, want := map[string]served{}, map[string]string{}
	add := func(name, contentType, body, text string) {
		pages[name], want[name] = served{contentType, "", body}, text
	}
	for i, c := range [][2]string{
		{"utf-8", german}, {"utf-8", japanese}, {"windows-1252", german}, {"windows-1252", french}, {"windows-1252", english}, {"windows-1252", "Grüße"},
		{"iso-8859-2", polish}, {"windows-1251", russian}, {"koi8-r", russian}, {"iso-8859-7", greek},
		{"shift_jis", japanese}, {"euc-jp", japanese}, {"gbk", chinese}, {"euc-kr", korean},
	} {
		label, text, name := c[0], c[1], fmt.Sprint(c[0], "-", i)
		add("undeclared-"+name, "text/html", encoded(label, page("", text)), text)
		add("late-"+name, "text/html", encoded(label, page(`<meta charset="`+label+`">`, text)), text)
		add("plain-"+name, "text/plain", encoded(label, text), text)
	}
	for _, label := range []string{"utf-8", "utf-16le", "utf-16be"} {
		add("mark-"+label, "text/html; charset=iso-8859-1", encoded(label, "\ufeff"+page("", german)), german)
		add("plain-mark-"+label, "text/plain", encoded(label, "\ufeff"+german), german)
	}
	add("pragma", "text/html", encoded("iso-8859-15", page(`<meta http-equiv="Content-Type" content="text/html; charset=ISO-8859-15">`, "5 €")), "5 €")
	add("header-first", "text/html; charset=utf-8", page(`<meta charset="koi8-r">`, german), german)
	add("converted", "text/html", page(`<meta charset="gb2312">`, chinese), chinese)
	add("commented-out", "text/html", encoded("latin1", page(`<!-- <meta charset="koi8-r"> -->`, german)), german)
	add("quoted-in-text", "text/plain", encoded("latin1", `<meta charset="koi8-r"> `+german), german)
	add("stray-byte", "text/html", page("<!-- \xa9 -->", german), german)
	add("feed", "application/rss+xml", encoded("iso-8859-15", `<?xml version="1.0" encoding="ISO-8859-15"?><title>5 €</title>`), "5 €")

	w := world(t)
	s := serving(w, t, pages)
	for name, text := range want {
		if r := w.CLI("media", s.URL+"/"+name); r.Code != 0 || !strings.Contains(r.Stdout, text) || strings.Contains(r.Stdout, "\ufeff") {
			t.Errorf("%s: %+v", name, r)
		}
	}
}

func TestAPageThatOnlyRefreshesIsFollowed(t *testing.T) {
	meta := func(content string) string { return `<meta http-equiv="Refresh" content="` + content + `">` }
	long := func(text string) string {
		return "<p>" + strings.Repeat(text+" is told at some length, and then told again. ", 30)
	}
	html := func(body string) served { return served{"text/html", "", body} }
	inner := newSite(t, article("Private"))
	pages := map[string]served{
		"Story":     html(long("The story")),
		"in/Story":  html(long("The other story")),
		"meta":      html(meta("0; URL=/Story") + "Redirecting"),
		"quoted":    html(meta("5,url = 'Story'") + "<p>We have moved."),
		"bare":      html(meta("0;Story")),
		"wordy":     html(meta("0;url=meta") + long("Our move")),
		"noscript":  html("<head><noscript>" + meta("0;url=Story") + "</noscript></head>"),
		"base":      html(`<base href="/in/">` + meta("0;url=Story")),
		"header":    {"text/plain", "0; url=/Story", "Redirecting"},
		"reloads":   html(meta("5") + long("The news")),
		"itself":    html(meta("0;url=itself#top") + long("The news")),
		"times-out": html(meta("900;url=Story") + long("The news")),
		"no-script": html("<noscript>" + meta("0;url=Story") + "</noscript>" + long("The news")),
		"comment":   html("<!--" + meta("0;url=Story") + "--><p>The news"),
		"inner":     html(meta("0;url=" + inner.URL)),
		"file":      html(meta("0;url=file:///no/such/file")),
		"0":         html(long("The story")),
	}
	for i := range 10 {
		pages[strconv.Itoa(i+1)] = html(meta(fmt.Sprint("0;url=", i)) + "Redirecting")
	}
	w := world(t)
	s := serving(w, t, pages)
	for want, paths := range map[string]string{
		"The story": "meta quoted bare wordy noscript header 9", "The other story": "base", "The news": "reloads itself times-out no-script comment",
		"url: " + s.URL + "/Story": "meta", "blocked: not_public": "inner", "blocked: unreachable": "file 10",
	} {
		for path := range strings.FieldsSeq(paths) {
			if r := w.CLI("media", s.URL+"/"+path); !strings.Contains(r.Stdout, want) || (r.Code != 0) != strings.HasPrefix(want, "blocked") {
				t.Errorf("%s lacks %q: %+v", path, want, r)
			}
		}
	}
	if inner.visits.Load() > 0 {
		t.Error("a refresh reached a site that is not allowed")
	}
}
