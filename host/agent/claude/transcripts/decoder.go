package transcripts

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math/bits"
)

const (
	// maxToken is the longest string whose text is kept, and the longest number.
	maxToken = 8 << 10
	// maxDepth is the deepest nesting, as in encoding/json.
	maxDepth = 10000
)

// decoder walks one line of JSON. It accepts what encoding/json accepts, but allocates
// nothing, and holds only a window of a line that arrives in pieces.
// After an error, bad is set and every method returns at once.
type decoder struct {
	buf   []byte
	pos   int
	safe  int // a token that starts before this lies whole in buf, unless it is over maxToken
	depth int
	bad   bool

	more   func() (piece []byte, last bool) // nil once buf reaches the end of the line
	window []byte                           // backs buf for a line in pieces
}

// reset starts on a line. If more is not nil, it supplies what follows start.
func (d *decoder) reset(start []byte, more func() ([]byte, bool)) {
	*d = decoder{buf: start, safe: len(start), more: more, window: d.window}
	if more != nil {
		d.slide()
	}
}

// slide drops what has been read and appends the next piece.
func (d *decoder) slide() {
	d.window = append(d.window[:0], d.buf[d.pos:]...)
	piece, last := d.more()
	d.window = append(d.window, piece...)
	d.buf, d.pos, d.safe = d.window, 0, len(d.window)-2*maxToken
	if last {
		d.more, d.safe = nil, len(d.buf)
	}
}

func (d *decoder) fail() {
	d.bad, d.buf, d.pos, d.safe, d.more = true, nil, 0, 0, nil
}

// peek moves to the next token and returns its first byte, or 0 at the end.
func (d *decoder) peek() byte {
	if d.pos < d.safe {
		if c := d.buf[d.pos]; c > ' ' {
			return c
		}
	}
	return d.skipSpace()
}

func (d *decoder) skipSpace() byte {
	for {
		for ; d.pos < d.safe; d.pos++ {
			if c := d.buf[d.pos]; !isSpace(c) {
				return c
			}
		}
		if d.more == nil {
			return 0
		}
		d.slide()
	}
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// finish reports whether the line was one valid value and nothing else.
func (d *decoder) finish() bool {
	d.skipSpace()
	return !d.bad && d.pos == len(d.buf)
}

// enter steps into the object or array at pos and reports whether it has a member.
func (d *decoder) enter(closer byte) bool {
	d.pos++
	if d.depth++; d.depth > maxDepth {
		d.fail()
		return false
	}
	return d.peek() != closer || d.next(closer)
}

// next steps over what follows a member and reports whether another one comes.
func (d *decoder) next(closer byte) bool {
	switch d.peek() {
	case ',':
		d.pos++
		return true
	case closer:
		d.pos++
		d.depth--
	default:
		d.fail()
	}
	return false
}

// object steps into the next value if that is an object with members, and otherwise skips it.
func (d *decoder) object() bool {
	if d.peek() == '{' {
		return d.enter('}')
	}
	d.skip()
	return false
}

// colon steps from a member's name to its value.
func (d *decoder) colon() {
	if d.peek() != ':' {
		d.fail()
		return
	}
	d.pos++
}

// member reads a name and its colon. The result is valid until the value is read.
func (d *decoder) member() []byte {
	if d.peek() != '"' {
		d.fail()
		return nil
	}
	name := d.str()
	if d.pos < d.safe && d.buf[d.pos] == ':' {
		d.pos++
		return name
	}
	if d.more != nil {
		name = bytes.Clone(name) // the window may slide
	}
	d.colon()
	return name
}

// text reads a value into dst. Anything but a string of up to maxToken bytes leaves dst empty.
func (d *decoder) text(dst *[]byte) {
	*dst = (*dst)[:0]
	if d.peek() == '"' {
		*dst = append(*dst, d.str()...)
	} else {
		d.skip()
	}
}

// skip checks and steps over one value.
func (d *decoder) skip() {
	switch d.peek() {
	case '"':
		d.skipString()
	case '{':
		for ok := d.enter('}'); ok; ok = d.next('}') {
			if d.peek() != '"' {
				d.fail()
				return
			}
			d.skipString()
			d.colon()
			d.skip()
		}
	case '[':
		for ok := d.enter(']'); ok; ok = d.next(']') {
			d.skip()
		}
	case 't':
		d.literal("true")
	case 'f':
		d.literal("false")
	case 'n':
		d.literal("null")
	default:
		d.number()
	}
}

func (d *decoder) literal(word string) {
	end := d.pos + len(word)
	if end > len(d.buf) || string(d.buf[d.pos:end]) != word {
		d.fail()
		return
	}
	d.pos = end
}

// number steps over the number at pos and returns its text.
func (d *decoder) number() []byte {
	rest := d.buf[d.pos:]
	n, digitsOnly := 0, true
	for ; n < len(rest); n++ {
		if c := rest[n]; c < '0' || c > '9' {
			if c != '-' && c != '+' && c != '.' && c != 'e' && c != 'E' {
				break
			}
			digitsOnly = false
		}
	}
	plain := digitsOnly && (n == 1 || n > 1 && rest[0] != '0')
	if n > maxToken || !plain && !json.Valid(rest[:n]) {
		d.fail()
		return nil
	}
	d.pos += n
	return rest[:n]
}

// str reads the string at pos, or gives nil for one over maxToken.
func (d *decoder) str() []byte {
	start := d.pos
	size, escaped := d.skipString()
	if d.bad || size > maxToken {
		return nil
	}
	quoted := d.buf[start:d.pos]
	if !escaped {
		return quoted[1 : len(quoted)-1]
	}
	var s string
	if json.Unmarshal(quoted, &s) != nil {
		d.fail()
	}
	return []byte(s)
}

// skipString checks and steps over the string at pos. It returns its size as written.
func (d *decoder) skipString() (size int, escaped bool) {
	buf, i := d.buf, d.pos+1
	for {
		i = plainRun(buf, i)
		if i < len(buf) && buf[i] == '"' {
			size += i + 1 - d.pos
			d.pos = i + 1
			return size, escaped
		}
		if n := escapeSize(buf[i:]); n > 0 {
			i += n
			escaped = true
			continue
		}
		if d.more == nil || len(buf)-i >= len(`\u0000`) {
			d.fail()
			return 0, false
		}
		size += i - d.pos
		d.pos = i
		d.slide()
		buf, i = d.buf, 0
	}
}

// plainRun returns the index of the first quote, backslash or control character
// from i on, or len(buf). It tests eight bytes at a time.
func plainRun(buf []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(buf); i += 8 {
		w := binary.LittleEndian.Uint64(buf[i : i+8])
		// Flipping bit 1 turns the quote into 0x20 and keeps control characters below it.
		// A subtraction then borrows into the high bit of each byte that is sought.
		if hits := (((w ^ ones*2) - ones*0x21) | ((w ^ ones*'\\') - ones)) &^ w & highs; hits != 0 {
			return i + bits.TrailingZeros64(hits)/8
		}
	}
	for i < len(buf) && buf[i] >= ' ' && buf[i] != '"' && buf[i] != '\\' {
		i++
	}
	return i
}

// escapeSize returns the length of the valid escape that b starts with, or 0.
func escapeSize(b []byte) int {
	if len(b) < 2 || b[0] != '\\' {
		return 0
	}
	switch b[1] {
	case 'n', '"', 't', '\\', 'r', '/', 'b', 'f':
		return 2
	case 'u':
		if len(b) >= 6 && isHex(b[2]) && isHex(b[3]) && isHex(b[4]) && isHex(b[5]) {
			return 6
		}
	}
	return 0
}

func isHex(c byte) bool { return c-'0' < 10 || (c|0x20)-'a' < 6 }
