package transcripts

import (
	"bytes"
	"slices"
	"time"
)

// maxCount is far above any one request, and keeps sums from overflowing.
const maxCount = 1e11

// Counts holds a message's tokens.
type Counts struct{ Input, Output, CacheCreation, CacheRead int64 }

func (c Counts) prompt() int64 { return c.Input + c.CacheCreation + c.CacheRead }

func (c Counts) sum() int64 { return c.prompt() + c.Output }

// verdict is what a line turned out to be.
type verdict int

const (
	irrelevant verdict = iota
	counted
	malformed // it may have held usage
)

// mayHoldUsage rules out most lines without decoding them. Usage is an object under the key
// "usage", however spaced or escaped, so it is enough to look behind each opening brace:
// braces are rare, and IndexByte finds them at the speed of memory.
func mayHoldUsage(line []byte) bool {
	for i := 0; ; i++ {
		n := bytes.IndexByte(line[i:], '{')
		if n < 0 {
			break
		}
		i += n
		if before := trimSpace(line[:i]); endsWith(before, ':') && endsWithUsageKey(trimSpace(before[:len(before)-1])) {
			return true
		}
	}
	// A reply that was cut off before its usage is worth reporting.
	return !endsWith(trimSpace(line), '}') && bytes.Contains(line, []byte(`"assistant"`))
}

func endsWithUsageKey(b []byte) bool {
	if bytes.HasSuffix(b, []byte(`"usage"`)) {
		return true
	}
	// Spelt with escapes, the key has a \u among its last ten bytes, as in \u0075sage".
	return endsWith(b, '"') && !endsWith(b[:len(b)-1], '\\') && bytes.Contains(b[max(0, len(b)-11):], []byte(`\u`))
}

func endsWith(b []byte, c byte) bool { return len(b) > 0 && b[len(b)-1] == c }

func trimSpace(b []byte) []byte {
	for len(b) > 0 && isSpace(b[len(b)-1]) {
		b = b[:len(b)-1]
	}
	return b
}

// lineParser extracts the fields that matter. They stay valid until the next line.
// Of a repeated key, the last counts.
type lineParser struct {
	decoder
	*entry                           // the line's reply: own or nested
	own, nested                entry // a progress line wraps a subagent's reply in data.message
	session, firstSession, cwd []byte
	at                         time.Time
}

// entry is a reply as a line has it.
type entry struct {
	timestamp, request, id, model []byte
	sidechain, streaming          bool
	hasUsage, badCount            bool
	Counts                        Counts
	extras                        []extra
}

// extra is a request that the API made while it answered, and left out of the reply's own counts.
type extra struct {
	model []byte // empty for the reply's own
	Counts
}

// parse reads a line. If more is not nil, it supplies what follows start.
func (p *lineParser) parse(start []byte, more func() ([]byte, bool)) verdict {
	p.entry = &p.own
	if more == nil && !mayHoldUsage(start) {
		return irrelevant
	}
	p.reset(start, more)
	p.session, p.firstSession, p.cwd, p.nested.hasUsage = p.session[:0], p.firstSession[:0], p.cwd[:0], false
	p.readEntry(&p.own)
	if !p.own.hasUsage {
		p.entry, p.nested.sidechain = &p.nested, true
	}
	switch {
	case !p.finish():
		return malformed
	case !p.hasUsage || string(p.model) == "<synthetic>":
		return irrelevant
	case p.badCount || p.at.UnmarshalText(p.timestamp) != nil:
		return malformed
	}
	// A fork copies earlier replies under its own id, and names the session that paid for them.
	if len(p.firstSession) > 0 {
		p.session = append(p.session[:0], p.firstSession...)
	}
	return counted
}

func (p *lineParser) readEntry(e *entry) {
	e.timestamp, e.request, e.sidechain, e.hasUsage = e.timestamp[:0], e.request[:0], false, false
	for ok := p.object(); ok; ok = p.next('}') {
		switch name := p.member(); string(name) {
		case "timestamp":
			p.text(&e.timestamp)
		case "requestId":
			p.text(&e.request)
		case "isSidechain":
			e.sidechain = p.peek() == 't'
			p.skip()
		case "message":
			p.readMessage(e)
		default:
			if e == &p.own {
				p.readOuter(name)
			} else {
				p.skip()
			}
		}
	}
}

// readOuter reads a member that counts only at the top of a line.
func (p *lineParser) readOuter(name []byte) {
	switch string(name) {
	case "sessionId":
		p.text(&p.session)
	case "requestSessionId":
		p.text(&p.firstSession)
	case "cwd":
		p.text(&p.cwd)
	case "data":
		p.nested.hasUsage = false
		for ok := p.object(); ok; ok = p.next('}') {
			if string(p.member()) == "message" {
				p.readEntry(&p.nested)
			} else {
				p.skip()
			}
		}
	default:
		p.skip()
	}
}

func (p *lineParser) readMessage(e *entry) {
	e.id, e.model, e.streaming, e.hasUsage = e.id[:0], e.model[:0], false, false
	for ok := p.object(); ok; ok = p.next('}') {
		switch string(p.member()) {
		case "id":
			p.text(&e.id)
		case "model":
			p.text(&e.model)
		case "stop_reason":
			e.streaming = p.peek() == 'n'
			p.skip()
		case "usage":
			p.readUsage(e)
		default:
			p.skip()
		}
	}
}

func (p *lineParser) readUsage(e *entry) {
	var t tokenFields
	e.hasUsage, e.extras = p.peek() == '{', e.extras[:0]
	for ok := p.object(); ok; ok = p.next('}') {
		if name := p.member(); string(name) == "iterations" {
			p.readIterations(e)
		} else {
			p.readTokens(name, &t)
		}
	}
	e.Counts, e.badCount = t.total(), t.bad != [6]bool{}
}

// readIterations keeps the steps that the reply's counts leave out: an advisor's, a compaction, and what a model had
// written before it declined and another took over.
func (p *lineParser) readIterations(e *entry) {
	e.extras = e.extras[:0]
	if p.peek() != '[' {
		p.skip()
		return
	}
	var attempts []extra
	for more := p.enter(']'); more; more = p.next(']') {
		var t tokenFields
		var kind, model []byte
		for ok := p.object(); ok; ok = p.next('}') {
			switch name := p.member(); string(name) {
			case "type":
				p.text(&kind)
			case "model":
				p.text(&model)
			default:
				p.readTokens(name, &t)
			}
		}
		switch step := (extra{model, t.total()}); string(kind) {
		case "advisor_message", "compaction":
			e.extras = append(e.extras, step)
		case "message":
			attempts = append(attempts, step)
		case "fallback_message":
			attempts = slices.DeleteFunc(attempts, func(a extra) bool { return a.Output == 0 || bytes.Equal(a.model, model) })
			e.extras, attempts = append(e.extras, attempts...), nil
		}
	}
}

// tokenFields are the numbers of a usage object.
type tokenFields struct {
	Counts
	fiveMinutes, oneHour int64 // cache writes by how long they last
	bad                  [6]bool
}

// total takes the cache writes from their sum or from their parts, since either may be missing.
func (t *tokenFields) total() Counts {
	return Counts{t.Input, t.Output, max(t.CacheCreation, t.fiveMinutes+t.oneHour), t.CacheRead}
}

// readTokens reads the value of one member of a usage object.
func (p *lineParser) readTokens(name []byte, t *tokenFields) {
	switch string(name) {
	case "input_tokens":
		t.Input, t.bad[0] = p.readCount()
	case "output_tokens":
		t.Output, t.bad[1] = p.readCount()
	case "cache_creation_input_tokens":
		t.CacheCreation, t.bad[2] = p.readCount()
	case "cache_read_input_tokens":
		t.CacheRead, t.bad[3] = p.readCount()
	case "cache_creation":
		t.fiveMinutes, t.oneHour, t.bad[4], t.bad[5] = 0, 0, false, false
		for ok := p.object(); ok; ok = p.next('}') {
			switch string(p.member()) {
			case "ephemeral_5m_input_tokens":
				t.fiveMinutes, t.bad[4] = p.readCount()
			case "ephemeral_1h_input_tokens":
				t.oneHour, t.bad[5] = p.readCount()
			default:
				p.skip()
			}
		}
	default:
		p.skip()
	}
}

// readCount reads a whole number up to maxCount, or null, which is 0.
func (p *lineParser) readCount() (n int64, bad bool) {
	if c := p.peek(); c < '0' || c > '9' {
		p.skip()
		return 0, c != 'n'
	}
	for _, c := range p.number() {
		if n = n*10 + int64(c-'0'); c < '0' || c > '9' || n > maxCount {
			return 0, true
		}
	}
	return n, false
}
