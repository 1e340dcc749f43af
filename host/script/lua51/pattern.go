package lua51

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxCaptures     = 32
	maxPatternDepth = 5000 // grows with the pattern, never with the text
	workPerStep     = 3
	noMatch         = -1

	// The end of a capture that has none.
	stillOpen    = -1
	positionOnly = -2
)

// matcher runs a Lua pattern by backtracking, and bills its state as it goes. In its methods, i indexes the
// text and p the pattern.
type matcher struct {
	L             *lua.LState
	text, pattern string
	anchored      bool
	start, end    int // of the last match
	captures      []span
	work, depth   int
	run           struct{ classEnd, start, end int } // the last repetition scanned
}

type span struct{ start, end int }

// find looks for the first match at or after from.
func (m *matcher) find(from int) bool {
	m.end, m.depth = noMatch, 0
	for m.start = from; m.start <= len(m.text); m.start++ {
		m.captures = m.captures[:0]
		if m.end = m.match(m.start, 0); m.end != noMatch || m.anchored {
			break
		}
	}
	m.bill()
	return m.end != noMatch
}

func (m *matcher) bill() {
	charge(m.L, m.work/workPerStep)
	m.work %= workPerStep
}

func (m *matcher) capture(n int) lua.LValue {
	if n >= len(m.captures) {
		if n > 0 {
			fail(m.L, "invalid capture index")
		}
		return lua.LString(excerpt(m.text, m.start, m.end))
	}
	c := m.captures[n]
	switch c.end {
	case stillOpen:
		fail(m.L, "unfinished capture")
	case positionOnly:
		return lua.LNumber(c.start + 1)
	}
	return lua.LString(excerpt(m.text, c.start, c.end))
}

func (m *matcher) pushCaptures(n int) int {
	for i := range n {
		m.L.Push(m.capture(i))
	}
	return n
}

// match returns where the rest of the pattern ends when it starts at i, or noMatch.
func (m *matcher) match(i, p int) int {
	if m.work++; m.work > 4096 {
		m.bill()
	}
	if m.depth++; m.depth > maxPatternDepth {
		fail(m.L, "pattern too complex")
	}
	end := m.sequence(i, p)
	m.depth--
	return end
}

func (m *matcher) sequence(i, p int) int {
	for i != noMatch && p < len(m.pattern) {
		switch c, next := m.pattern[p], m.at(p+1); {
		case c == '(':
			return m.openCapture(i, p+1)
		case c == ')':
			return m.closeCapture(i, p+1)
		case c == '$' && p+1 == len(m.pattern):
			if i < len(m.text) {
				return noMatch
			}
			return i
		case c == '%' && next == 'b':
			i, p = m.balanced(i, p+2), p+4
			continue
		case c == '%' && next == 'f':
			i, p = m.frontier(i, p+2)
			continue
		case c == '%' && isDigit(next):
			i, p = m.backReference(i, int(next)-'1'), p+2
			continue
		}
		end := m.classEnd(p)
		switch m.at(end) {
		case '*':
			return m.longest(i, 0, p, end)
		case '+':
			return m.longest(i, 1, p, end)
		case '-':
			return m.shortest(i, p, end)
		case '?':
			if m.accepts(i, p, end) {
				if found := m.match(i+1, end+1); found != noMatch {
					return found
				}
			}
			p = end + 1
		default:
			if !m.accepts(i, p, end) {
				return noMatch
			}
			i, p = i+1, end
		}
	}
	return i
}

func (m *matcher) at(p int) byte {
	if p < len(m.pattern) {
		return m.pattern[p]
	}
	return 0
}

func (m *matcher) longest(i, least, p, end int) int {
	// Remembering the run keeps ^%s*(.-)%s*$ linear on a text that is mostly spaces.
	if m.run.classEnd != end || i < m.run.start || i > m.run.end {
		last := i
		for m.accepts(last, p, end) {
			if last++; m.work > 4096 {
				m.bill()
			}
		}
		m.run.classEnd, m.run.start, m.run.end = end, i, last
	}
	first := i + least
	if m.pattern[end+1:] == "$" {
		first = max(first, len(m.text))
	}
	for last := m.run.end; last >= first; last-- {
		if found := m.match(last, end+1); found != noMatch {
			return found
		}
	}
	return noMatch
}

func (m *matcher) shortest(i, p, end int) int {
	for ; ; i++ {
		if found := m.match(i, end+1); found != noMatch || !m.accepts(i, p, end) {
			return found
		}
	}
}

func (m *matcher) openCapture(i, p int) int {
	if len(m.captures) == maxCaptures {
		fail(m.L, "too many captures")
	}
	c := span{i, stillOpen}
	if m.at(p) == ')' {
		c.end, p = positionOnly, p+1
	}
	m.captures = append(m.captures, c)
	found := m.match(i, p)
	if found == noMatch {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return found
}

func (m *matcher) closeCapture(i, p int) int {
	n := len(m.captures) - 1
	for n >= 0 && m.captures[n].end != stillOpen {
		n--
	}
	if n < 0 {
		fail(m.L, "invalid pattern capture")
	}
	m.captures[n].end = i
	found := m.match(i, p)
	if found == noMatch {
		m.captures[n].end = stillOpen
	}
	return found
}

func (m *matcher) balanced(i, p int) int {
	if p+1 >= len(m.pattern) {
		fail(m.L, "unbalanced pattern")
	}
	if i == len(m.text) || m.text[i] != m.pattern[p] {
		return noMatch
	}
	for open := 1; i+1 < len(m.text); {
		i++
		m.work++
		switch m.text[i] {
		case m.pattern[p+1]:
			if open--; open == 0 {
				return i + 1
			}
		case m.pattern[p]:
			open++
		}
	}
	return noMatch
}

func (m *matcher) frontier(i, p int) (int, int) {
	if m.at(p) != '[' {
		fail(m.L, "missing '[' after '%%f' in pattern")
	}
	end := m.classEnd(p)
	var before, after byte
	if i > 0 {
		before = m.text[i-1]
	}
	if i < len(m.text) {
		after = m.text[i]
	}
	if set := m.pattern[p+1 : end-1]; inSet(before, set) || !inSet(after, set) {
		return noMatch, end
	}
	return i, end
}

func (m *matcher) backReference(i, n int) int {
	if n < 0 || n >= len(m.captures) || m.captures[n].end == stillOpen {
		fail(m.L, "invalid capture index")
	}
	c := m.captures[n]
	if c.end == positionOnly {
		return noMatch
	}
	m.work += 1 + (c.end-c.start)/bytesPerStep
	if !strings.HasPrefix(m.text[i:], m.text[c.start:c.end]) {
		return noMatch
	}
	return i + c.end - c.start
}

// classEnd returns the end of the single-character class at p.
func (m *matcher) classEnd(p int) int {
	switch m.pattern[p] {
	case '%':
		if p+1 == len(m.pattern) {
			fail(m.L, "malformed pattern (ends with '%%')")
		}
		return p + 2
	case '[':
		first := p + 1 + bit(m.at(p+1) == '^')
		for p = first; p < len(m.pattern); p += 1 + bit(m.pattern[p] == '%') {
			if m.pattern[p] == ']' && p > first {
				m.work += (p - first) / 4
				return p + 1
			}
		}
		fail(m.L, "malformed pattern (missing ']')")
	}
	return p + 1
}

// accepts reports whether the class from p to end matches the byte at i.
func (m *matcher) accepts(i, p, end int) bool {
	m.work += 1 + (end-p)/4
	if i >= len(m.text) {
		return false
	}
	switch c := m.text[i]; m.pattern[p] {
	case '.':
		return true
	case '%':
		return inClass(c, m.pattern[p+1])
	case '[':
		return inSet(c, m.pattern[p+1:end-1])
	default:
		return c == m.pattern[p]
	}
}

// inSet takes a set without its brackets.
func inSet(c byte, set string) bool {
	set, negated := strings.CutPrefix(set, "^")
	for p := 0; p < len(set); p++ {
		var found bool
		switch {
		case set[p] == '%' && p+1 < len(set):
			p++
			found = inClass(c, set[p])
		case p+2 < len(set) && set[p+1] == '-':
			found = set[p] <= c && c <= set[p+2]
			p += 2
		default:
			found = set[p] == c
		}
		if found {
			return !negated
		}
	}
	return negated
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// inClass tests c against %class in the C locale.
func inClass(c, class byte) bool {
	var found bool
	switch class | 0x20 {
	case 'a':
		found = isLetter(c)
	case 'c':
		found = c < ' ' || c == 0x7f
	case 'd':
		found = isDigit(c)
	case 'l':
		found = c-'a' < 26
	case 'p':
		found = c > ' ' && c < 0x7f && !isLetter(c) && !isDigit(c)
	case 's':
		found = c == ' ' || c-'\t' < 5
	case 'u':
		found = c-'A' < 26
	case 'w':
		found = isLetter(c) || isDigit(c)
	case 'x':
		found = isDigit(c) || (c|0x20)-'a' < 6
	case 'z':
		found = c == 0
	default:
		return c == class
	}
	return found == (class >= 'a')
}
