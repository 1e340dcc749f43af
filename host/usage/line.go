package usage

import (
	"bytes"
	"time"
)

// maxCount is far above any one request, and keeps sums from overflowing.
const maxCount = 1e11

// counts holds a message's tokens.
type counts struct{ input, output, cacheCreation, cacheRead int64 }

func (c counts) sum() int64 { return c.input + c.output + c.cacheCreation + c.cacheRead }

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
	kind, timestamp, session, firstSession, cwd, id, model []byte

	at       time.Time
	counts   counts
	hasUsage bool
	badCount [4]bool
}

// parse reads a line. If more is not nil, it supplies what follows start.
func (p *lineParser) parse(start []byte, more func() ([]byte, bool)) verdict {
	if more == nil && !mayHoldUsage(start) {
		return irrelevant
	}
	p.reset(start, more)
	p.readLine()
	switch {
	case !p.finish():
		return malformed
	case string(p.kind) != "assistant" || !p.hasUsage || string(p.model) == "<synthetic>":
		return irrelevant
	case p.badCount != [4]bool{} || p.at.UnmarshalText(p.timestamp) != nil:
		return malformed
	}
	// A fork copies earlier replies under its own id, and names the session that paid for them.
	if len(p.firstSession) > 0 {
		p.session = append(p.session[:0], p.firstSession...)
	}
	return counted
}

func (p *lineParser) readLine() {
	p.kind, p.timestamp, p.cwd = p.kind[:0], p.timestamp[:0], p.cwd[:0]
	p.session, p.firstSession, p.hasUsage = p.session[:0], p.firstSession[:0], false
	for ok := p.object(); ok; ok = p.next('}') {
		switch string(p.member()) {
		case "type":
			p.text(&p.kind)
		case "timestamp":
			p.text(&p.timestamp)
		case "sessionId":
			p.text(&p.session)
		case "requestSessionId":
			p.text(&p.firstSession)
		case "cwd":
			p.text(&p.cwd)
		case "message":
			p.readMessage()
		default:
			p.skip()
		}
	}
}

func (p *lineParser) readMessage() {
	p.id, p.model, p.hasUsage = p.id[:0], p.model[:0], false
	for ok := p.object(); ok; ok = p.next('}') {
		switch string(p.member()) {
		case "id":
			p.text(&p.id)
		case "model":
			p.text(&p.model)
		case "usage":
			p.readUsage()
		default:
			p.skip()
		}
	}
}

func (p *lineParser) readUsage() {
	p.counts, p.badCount, p.hasUsage = counts{}, [4]bool{}, p.peek() == '{'
	for ok := p.object(); ok; ok = p.next('}') {
		switch string(p.member()) {
		case "input_tokens":
			p.counts.input, p.badCount[0] = p.readCount()
		case "output_tokens":
			p.counts.output, p.badCount[1] = p.readCount()
		case "cache_creation_input_tokens":
			p.counts.cacheCreation, p.badCount[2] = p.readCount()
		case "cache_read_input_tokens":
			p.counts.cacheRead, p.badCount[3] = p.readCount()
		default:
			p.skip()
		}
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
