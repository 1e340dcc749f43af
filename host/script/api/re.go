package api

import (
	"context"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode/utf8"

	"bridge/host/script"
)

const (
	maxPatternBytes = 4096
	maxPatternCache = 64
	maxMatchGroups  = 200_000 // matches and their groups, in one call
)

type reArgs struct {
	oneText
	Pattern string `json:"pattern" doc:"The regular expression."`
}

type reMatch struct {
	Text   string            `json:"text" doc:"What the whole pattern matched."`
	First  int               `json:"first" doc:"The position of its first byte, from 1."`
	Last   int               `json:"last" doc:"The position of its last byte."`
	Groups []string          `json:"groups" doc:"What each group matched; an empty string for one that took no part."`
	Named  map[string]string `json:"named" doc:"What each named group that took part matched."`
}

var reModule = module("re",
	"Regular expressions in RE2 syntax, which never backtrack.\n\n"+
		"Write a pattern in long brackets, as in `[[(?i)^(?P<count>\\d+) days?$]]`. It may have 4,096 bytes, "+
		"and a wrong one raises. One call may find 200,000 matches and groups.",
	script.DeclareClass[reMatch]("re.Match", "One place where a pattern matched."),
	declare("match", script.Pure, "Finds the first match.\n\nReturns the match, if there is one.", reFirst),
	declare("find_all", script.Pure, "Finds every match, without overlaps.", reFindAll),
	declare("replace", script.Pure, "Replaces every match.", reReplace),
	declare("split", script.Pure, "Cuts the text into the pieces between matches.", reSplit),
	textMapper("quote", "Makes a pattern that matches exactly this text.", regexp.QuoteMeta),
)

// rePattern is a compiled pattern. resumed is the same after any one character, and is compiled when first needed:
// a search that goes on in mid-text starts one character early, so that ^ and \b see what came before.
type rePattern struct {
	*regexp.Regexp
	resumed func() (*regexp.Regexp, error)
}

// reCache spares a loop, and each event's fresh state, from compiling the same patterns.
var reCache struct {
	sync.Mutex
	patterns map[string]*rePattern
}

func compilePattern(source string) (*rePattern, error) {
	if len(source) > maxPatternBytes {
		return nil, script.Misuse("pattern is longer than %d bytes", maxPatternBytes)
	}
	reCache.Lock()
	defer reCache.Unlock()
	if p := reCache.patterns[source]; p != nil {
		return p, nil
	}
	re, err := regexp.Compile(source)
	if err != nil {
		return nil, script.Misuse("pattern is wrong: %v", err)
	}
	if reCache.patterns == nil || len(reCache.patterns) >= maxPatternCache {
		reCache.patterns = map[string]*rePattern{}
	}
	reCache.patterns[source] = &rePattern{re, sync.OnceValues(func() (*regexp.Regexp, error) {
		tree, err := syntax.Parse(source, syntax.Perl) // printed again, because an open \Q would swallow the bracket
		if err != nil {
			return nil, err
		}
		return regexp.Compile("(?s:.)(" + tree.String() + ")")
	})}
	return reCache.patterns[source], nil
}

// reSearch feeds text to the matcher, which makes a search stoppable. One search is linear, but finding all matches of
// a pattern such as a*b|a reads the rest of the text again for each.
type reSearch struct {
	strings.Reader
	ctx    context.Context
	text   string
	budget int // characters left to read
}

func (s *reSearch) ReadRune() (rune, int, error) {
	if s.budget--; s.budget < 0 || s.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	return s.Reader.ReadRune()
}

// from returns the offsets of the first match at or after pos, and of its groups.
func (s *reSearch) from(p *rePattern, pos int) ([]int, error) {
	re, skip := p.Regexp, 0
	if pos > 0 {
		var err error
		if re, err = p.resumed(); err != nil {
			return nil, script.Misuse("pattern is wrong: %v", err)
		}
		_, size := utf8.DecodeLastRuneInString(s.text[:pos])
		pos, skip = pos-size, 2
	}
	s.Reset(s.text[pos:])
	found := re.FindReaderSubmatchIndex(s)
	if s.budget < 0 {
		return nil, script.Misuse("pattern is too slow on this text")
	}
	if s.ctx.Err() != nil {
		return nil, script.Misuse("stopped: %v", s.ctx.Err())
	}
	if found == nil {
		return nil, nil
	}
	for i := range found {
		if found[i] >= 0 {
			found[i] += pos
		}
	}
	return found[skip:], nil
}

// find returns the offsets of the first match or of all, as regexp's FindAllStringSubmatchIndex does.
func (a reArgs) find(ctx context.Context, all bool) (*rePattern, [][]int, error) {
	p, err := compilePattern(a.Pattern)
	if err != nil {
		return nil, nil, err
	}
	search := reSearch{ctx: ctx, text: a.Text, budget: 1<<20 + 16*len(a.Text)}
	var matches [][]int
	for pos, lastEnd := 0, -1; pos <= len(a.Text) && (all || matches == nil); {
		found, err := search.from(p, pos)
		if err != nil || found == nil {
			return p, matches, err
		}
		if found[1] != lastEnd { // an empty match right after another does not count
			matches = append(matches, found)
		}
		if len(matches)*len(found)/2 > maxMatchGroups {
			return nil, nil, script.Misuse("there are more than %d matches and groups", maxMatchGroups)
		}
		if pos, lastEnd = found[1], found[1]; found[0] == found[1] {
			_, size := utf8.DecodeRuneInString(a.Text[pos:])
			pos += max(size, 1)
		}
	}
	return p, matches, nil
}

func (p *rePattern) describe(text string, found []int) reMatch {
	match := reMatch{Text: text[found[0]:found[1]], First: found[0] + 1, Last: found[1], Named: map[string]string{}}
	match.Groups = make([]string, p.NumSubexp())
	for i, name := range p.SubexpNames()[1:] {
		if start, end := found[2*i+2], found[2*i+3]; start >= 0 {
			match.Groups[i] = text[start:end]
			if name != "" {
				match.Named[name] = text[start:end]
			}
		}
	}
	return match
}

func reFirst(c call, a reArgs) (*reMatch, error) {
	p, found, err := a.find(c.Ctx, false)
	if err != nil || found == nil {
		return nil, err
	}
	return new(p.describe(a.Text, found[0])), nil
}

func reFindAll(c call, a reArgs) ([]reMatch, error) {
	p, found, err := a.find(c.Ctx, true)
	if err != nil {
		return nil, err
	}
	matches := make([]reMatch, len(found))
	for i := range found {
		matches[i] = p.describe(a.Text, found[i])
	}
	return matches, nil
}

func reReplace(c call, a struct {
	reArgs
	Replacement string `json:"replacement" doc:"What to put there. ${1} or ${name} stands for a group, and $$ for a dollar sign."`
}) (string, error) {
	p, found, err := a.find(c.Ctx, true)
	if err != nil {
		return "", err
	}
	var out []byte
	end, references := 0, strings.Count(a.Replacement, "$")
	for _, match := range found {
		if err := checkBuiltText(len(out) + len(a.Replacement) + references*(match[1]-match[0])); err != nil {
			return "", err
		}
		out = p.ExpandString(append(out, a.Text[end:match[0]]...), a.Replacement, a.Text, match)
		end = match[1]
	}
	return string(out) + a.Text[end:], nil
}

func reSplit(c call, a reArgs) ([]string, error) {
	_, found, err := a.find(c.Ctx, true)
	if err != nil {
		return nil, err
	}
	var pieces []string
	end := 0
	for _, match := range found {
		if match[1] > 0 && match[0] < len(a.Text) { // an empty match at either end cuts nothing off
			pieces, end = append(pieces, a.Text[end:match[0]]), match[1]
		}
	}
	return append(pieces, a.Text[end:]), nil
}
