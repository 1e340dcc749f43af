package lua51

import (
	"fmt"
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// directive is one conversion of string.format, with the meaning it has in C.
type directive struct {
	flags            string
	width, precision int // precision is -1 when absent
	verb             byte
}

func stringFormat(L *lua.LState) int {
	format, out := stringArg(L, 1), buffer{L: L}
	for arg := 1; ; {
		before, after, found := strings.Cut(format, "%")
		out.add(before)
		if !found {
			return out.push()
		}
		if format, found = strings.CutPrefix(after, "%"); found {
			out.add("%")
			continue
		}
		if arg++; arg > L.GetTop() {
			failArg(L, arg, "no value")
		}
		var d directive
		d, format = parseDirective(L, after)
		charge(L, 8)
		out.add(d.apply(L, arg))
	}
}

func parseDirective(L *lua.LState, format string) (d directive, rest string) {
	rest = strings.TrimLeft(format, "-+ #0")
	if d.flags = format[:len(format)-len(rest)]; len(d.flags) > 5 {
		fail(L, "invalid format (repeated flags)")
	}
	number := func() (n int) {
		for digits := 0; rest != "" && isDigit(rest[0]); digits++ {
			if digits == 2 {
				fail(L, "invalid format (width or precision too long)")
			}
			n, rest = n*10+int(rest[0]-'0'), rest[1:]
		}
		return n
	}
	d.width, d.precision = number(), -1
	if strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		d.precision = number()
	}
	if rest == "" {
		fail(L, "invalid option '%%' to 'format'")
	}
	d.verb = rest[0]
	return d, rest[1:]
}

func (d directive) has(flag string) bool { return strings.Contains(d.flags, flag) }

func (d directive) apply(L *lua.LState, arg int) string {
	switch d.verb {
	case 'c':
		return d.pad("", string([]byte{byte(intArg(L, arg))}), false)
	case 'd', 'i', 'o', 'u', 'x', 'X':
		n := numberArg(L, arg)
		if !(n >= math.MinInt64 && n < math.MaxUint64) {
			failArg(L, arg, "number has no integer representation")
		}
		return d.integer(math.Trunc(n))
	case 'e', 'E', 'f', 'g', 'G':
		return d.float(numberArg(L, arg))
	case 'q':
		text := stringArg(L, arg)
		reserve(L, len(text))
		return `"` + escapes.Replace(text) + `"`
	case 's':
		text, ok := toString(display(L, L.Get(arg)))
		if !ok {
			fail(L, "'__tostring' must return a string")
		}
		if d.precision >= 0 {
			text = text[:min(len(text), d.precision)]
		}
		return d.pad("", text, false)
	}
	fail(L, "invalid option '%%%c' to 'format'", d.verb)
	return ""
}

// pad widens a value, counting bytes. Zeros go between the prefix and the digits.
func (d directive) pad(prefix, body string, zeros bool) string {
	missing := max(d.width-len(prefix)-len(body), 0)
	switch {
	case d.has("-"):
		return prefix + body + strings.Repeat(" ", missing)
	case zeros && d.has("0"):
		return prefix + strings.Repeat("0", missing) + body
	}
	return strings.Repeat(" ", missing) + prefix + body
}

func (d directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has("+"):
		return "+"
	case d.has(" "):
		return " "
	}
	return ""
}

func (d directive) integer(n float64) string {
	magnitude, prefix, verb := uint64(math.Abs(n)), "", "d"
	if d.verb == 'd' || d.verb == 'i' {
		prefix = d.sign(n < 0)
	} else if n < 0 {
		magnitude = -magnitude
	}
	if strings.IndexByte("oxX", d.verb) >= 0 {
		verb = string(d.verb)
	}
	least := d.precision
	if least < 0 {
		least = 1
	}
	digits := fmt.Sprintf("%.*"+verb, least, magnitude)
	if d.has("#") {
		if verb == "o" && !strings.HasPrefix(digits, "0") {
			digits = "0" + digits
		} else if (verb == "x" || verb == "X") && n != 0 {
			prefix = "0" + verb
		}
	}
	return d.pad(prefix, digits, d.precision < 0)
}

func (d directive) float(n float64) string {
	sign := d.sign(math.Signbit(n) && !math.IsNaN(n))
	if math.IsInf(n, 0) || math.IsNaN(n) {
		word := formatNumber(math.Abs(n))
		if d.verb < 'a' {
			word = strings.ToUpper(word)
		}
		return d.pad(sign, word, false)
	}
	precision, format := d.precision, "%"
	if precision < 0 {
		precision = 6
	}
	if d.has("#") {
		format = "%#"
	}
	return d.pad(sign, fmt.Sprintf(format+".*"+string(d.verb), precision, math.Abs(n)), true)
}

// escapes makes a text fit between quotes, so that it loads back.
var escapes = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)
