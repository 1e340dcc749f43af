package lua51

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var stringLibrary = []entry{
	export("byte", stringByte),
	export("char", stringChar),
	export("find", func(L *lua.LState) int { return search(L, true) }),
	export("match", func(L *lua.LState) int { return search(L, false) }),
	export("format", stringFormat),
	export("gmatch", stringGmatch),
	export("gsub", stringGsub),
	export("len", func(L *lua.LState) int { return pushNumber(L, len(stringArg(L, 1))) }),
	export("lower", rewriter(func(b []byte) { swapCase(b, 'A', 'Z') })),
	export("upper", rewriter(func(b []byte) { swapCase(b, 'a', 'z') })),
	export("reverse", rewriter(slices.Reverse[[]byte])),
	export("rep", stringRep),
	export("sub", stringSub),
}

// position turns a position that counts from the end into one that counts from 1.
func position(i int, text string) int {
	if i < 0 {
		return max(i+len(text)+1, 0)
	}
	return i
}

func stringByte(L *lua.LState) int {
	text := stringArg(L, 1)
	first := position(optional(L, 2, intArg, 1), text)
	last := position(optional(L, 3, intArg, first), text)
	return pushRange(L, max(first, 1), min(last, len(text)), func(i int) lua.LValue { return lua.LNumber(text[i-1]) })
}

func stringChar(L *lua.LState) int {
	text := make([]byte, L.GetTop())
	for i := range text {
		code := intArg(L, i+1)
		if code < 0 || code > 255 {
			failArg(L, i+1, "invalid value")
		}
		text[i] = byte(code)
	}
	return pushString(L, string(text))
}

func rewriter(rewrite func([]byte)) lua.LGFunction {
	return func(L *lua.LState) int {
		text := []byte(stringArg(L, 1))
		charge(L, len(text)/8)
		rewrite(text)
		return pushString(L, string(text))
	}
}

func swapCase(text []byte, low, high byte) {
	for i, c := range text {
		if low <= c && c <= high {
			text[i] ^= 'a' - 'A'
		}
	}
}

func stringRep(L *lua.LState) int {
	text, n := stringArg(L, 1), max(intArg(L, 2), 0)
	reserve(L, int(min(float64(len(text))*float64(n), maxString+1)))
	return pushString(L, strings.Repeat(text, n))
}

func stringSub(L *lua.LState) int {
	text := stringArg(L, 1)
	first := max(position(intArg(L, 2), text), 1)
	last := min(position(optional(L, 3, intArg, -1), text), len(text))
	if first > last {
		return pushString(L, "")
	}
	charge(L, min(last-first, len(text)-last+first)/bytesPerStep)
	return pushString(L, excerpt(text, first-1, last))
}

// excerpt returns part of a text. A small part of a large text is copied, so that it does not keep the whole alive.
func excerpt(text string, start, end int) string {
	if len(text) > 1024 && end-start < len(text)/2 {
		return strings.Clone(text[start:end])
	}
	return text[start:end]
}

// search is string.find, or else string.match.
func search(L *lua.LState, find bool) int {
	text, pattern := stringArg(L, 1), stringArg(L, 2)
	from := min(max(position(optional(L, 3, intArg, 1), text)-1, 0), len(text))
	if find && (L.ToBool(4) || !strings.ContainsAny(pattern, "^$*+?.([%-")) {
		i := strings.Index(text[from:], pattern)
		if i < 0 {
			charge(L, (len(text)-from)/bytesPerStep)
			return push(L, lua.LNil)
		}
		charge(L, (i+len(pattern))/bytesPerStep)
		return pushNumber(L, from+i+1) + pushNumber(L, from+i+len(pattern))
	}
	m := matcher{L: L, text: text}
	m.pattern, m.anchored = strings.CutPrefix(pattern, "^")
	switch {
	case !m.find(from):
		return push(L, lua.LNil)
	case find:
		return pushNumber(L, m.start+1) + pushNumber(L, m.end) + m.pushCaptures(len(m.captures))
	}
	return m.pushCaptures(max(len(m.captures), 1))
}

func stringGmatch(L *lua.LState) int {
	m, from := &matcher{text: stringArg(L, 1), pattern: stringArg(L, 2)}, 0
	return push(L, builtin(func(L *lua.LState) int {
		if m.L = L; !m.find(from) {
			return 0
		}
		from = max(m.end, m.start+1)
		return m.pushCaptures(max(len(m.captures), 1))
	}))
}

func stringGsub(L *lua.LState) int {
	m := matcher{L: L, text: stringArg(L, 1)}
	m.pattern, m.anchored = strings.CutPrefix(stringArg(L, 2), "^")
	template, isTemplate := toString(L.Get(3))
	most := optional(L, 4, intArg, len(m.text)+1)
	if kind := L.Get(3).Type(); !isTemplate && kind != lua.LTTable && kind != lua.LTFunction {
		failArg(L, 3, "string/function/table expected")
	}
	if m.anchored {
		most = min(most, 1)
	}
	out, copied, n := buffer{L: L}, 0, 0
	for from := 0; n < most && m.find(from); n++ {
		out.add(m.text[copied:m.start])
		if isTemplate {
			m.expand(&out, template)
		} else {
			out.add(m.replacement(L.Get(3)))
		}
		copied, from = m.end, max(m.end, m.start+1)
	}
	if n == 0 {
		return pushString(L, m.text) + pushNumber(L, 0)
	}
	out.add(m.text[copied:])
	return out.push() + pushNumber(L, n)
}

// expand writes a template of gsub, in which %0 is the match and %1 to %9 are its captures.
func (m *matcher) expand(out *buffer, template string) {
	for {
		before, after, found := strings.Cut(template, "%")
		out.add(before)
		switch {
		case !found:
			return
		case after == "":
			out.add("\x00") // Lua 5.1 escapes the terminator of its C string
			return
		case after[0] == '0':
			out.add(m.text[m.start:m.end])
		case isDigit(after[0]):
			text, _ := toString(m.capture(int(after[0] - '1')))
			out.add(text)
		default:
			out.add(after[:1])
		}
		template = after[1:]
	}
}

// replacement asks the table or function of gsub what to write for the match.
func (m *matcher) replacement(source lua.LValue) string {
	L := m.L
	var v lua.LValue
	if source.Type() == lua.LTTable {
		v = L.GetTable(source, m.capture(0))
	} else {
		L.Push(source)
		L.Call(m.pushCaptures(max(len(m.captures), 1)), 1)
		v = L.Get(-1)
		L.Pop(1)
	}
	if lua.LVIsFalse(v) {
		return m.text[m.start:m.end]
	}
	text, ok := toString(v)
	if !ok {
		fail(L, "invalid replacement value (a %s)", v.Type())
	}
	return text
}
