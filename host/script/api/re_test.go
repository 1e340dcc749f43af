package api

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestReModule(t *testing.T) {
	checkLua(t, nil, [][2]string{
		{`re.match("é 12 days", [[(?P<n>\d+) (week)?(day)]])`, `{"first":4,"groups":["12","","day"],"last":9,"named":{"n":"12"},"text":"12 day"}`},
		{`re.match("a", "b")`, `null`},
		{`re.find_all("a1 b2", [[\w(\d)]])[2].groups`, `["2"]`},
		{`re.find_all("a", "b")`, `[]`},
		{`re.replace("a=1, b=2.", [[(\w)=(?P<v>\d)]], "${v}$$${1}")`, `"1$a, 2$b."`},
		{`{ re.split(",a, b,", ", ?"), re.split("né", ""), re.split("", ",") }`, `[["","a","b",""],["n","é"],[""]]`},
		{`re.match("axb a.b", re.quote("a.b")).first`, `5`},
		{`re.match("a", "(")`, `raised: pattern is wrong`},
		{`re.match("a", ("a"):rep(4097))`, `raised: longer than 4096 bytes`},
		{`re.find_all(("a"):rep(1e4), "a*b|a")`, `raised: too slow`},
		{`re.find_all(("a"):rep(5e3), ("()"):rep(50))`, `raised: more than 200000 matches`},
		{`re.replace(("a"):rep(1e4), ".+", ("$0"):rep(1e4))`, `raised: larger than 16 MiB`},
	})
}

func TestReFindsWhatRegexpFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(most int, parts ...string) (text string) {
		for range random.IntN(most) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for range 3000 {
		a := reArgs{Pattern: join(6, "a", "é", ".", "*", "+", "?", "|", "(a)", "(b*)", "^", "$", `\b`, `\B`, "(?m)", "(?i)", `\Q`)}
		a.Text = join(9, "a", "A", "b", "é", " ", "\n", "\xc3", "\xa9")
		re, err := regexp.Compile(a.Pattern)
		if err != nil {
			continue
		}
		_, got, err := a.find(t.Context(), true)
		if want := re.FindAllStringSubmatchIndex(a.Text, -1); err != nil || !cmp.Equal(got, want) {
			t.Fatalf("%q in %q: got %v, %v; want %v", a.Pattern, a.Text, got, err, want)
		}
	}
}

func TestReStopsWithItsHandler(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err := reArgs{oneText{"aaa"}, "a"}.find(ctx, true)
	if err == nil || !strings.Contains(err.Error(), "stopped") {
		t.Errorf("got %v", err)
	}
}

func TestReCacheIsBounded(t *testing.T) {
	for i := range 2 * maxPatternCache {
		if _, err := compilePattern(fmt.Sprint(i)); err != nil || len(reCache.patterns) > maxPatternCache {
			t.Fatalf("%d patterns are kept, %v", len(reCache.patterns), err)
		}
	}
}
