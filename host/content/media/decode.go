package media

import (
	"bytes"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxSample = 8 << 10 // the detector reads no more
	// minConfidence is what the detector, out of 100, gives bytes that are merely legal in an encoding.
	minConfidence = 10
)

var xmlEncoding = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([\w-]+)`)

// Decode turns the start of a text file into text. The cut may have split a character.
func Decode(start []byte) (string, error) {
	if whole := bytes.ToValidUTF8(start, nil); len(start)-len(whole) < utf8.UTFMax && bytes.HasPrefix(start, whole) {
		start = whole
	}
	return decode(start, "", false)
}

// decode turns a body into text, in a browser's order: by its byte order mark, its Content-Type, what it says of
// itself, or else a guess.
func decode(body []byte, contentType string, isHTML bool) (string, error) {
	enc, _, certain := charset.DetermineEncoding(body, contentType)
	switch {
	case certain:
	case utf8.Valid(body) && utf8.RuneCount(body) < len(body):
		enc = unicode.UTF8 // no accident, whereas a converted page often keeps its old meta element
	default:
		if enc = declared(body, isHTML); enc == nil {
			enc = guessed(body)
		}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(enc.NewDecoder()), body)
	return string(text), err
}

// declared finds a meta element's encoding, however late it comes, or an XML declaration's.
func declared(body []byte, isHTML bool) encoding.Encoding {
	if isHTML {
		for n := range tags(string(body)) {
			if n.Data != "meta" {
				continue
			}
			// The library looks at one kilobyte only, so it is shown one element. It gives its default when that names nothing.
			meta := html.Token{Type: html.StartTagToken, Data: "meta", Attr: n.Attr}.String()
			if enc, _, _ := charset.DetermineEncoding([]byte(meta), ""); enc != charmap.Windows1252 && strings.Contains(strings.ToLower(meta), "charset") {
				return enc
			}
		}
	}
	if match := xmlEncoding.FindSubmatch(body); match != nil {
		if enc, name := charset.Lookup(string(match[1])); !strings.HasPrefix(name, "utf-16") { // or it could not have been read
			return enc
		}
	}
	return nil
}

// guessed shows the detector only the stretches that are not ASCII, since markup and scripts would drown them.
func guessed(body []byte) encoding.Encoding {
	if mostlyUTF8(body) {
		return unicode.UTF8
	}
	var sample []byte
	for part := range bytes.FieldsFuncSeq(body, func(r rune) bool { return r == '<' || r == '>' || r == '\n' }) {
		if len(sample) < maxSample && bytes.ContainsFunc(part, func(r rune) bool { return r >= utf8.RuneSelf }) {
			sample = append(append(sample, part...), ' ')
		}
	}
	if best, err := chardet.NewTextDetector().DetectBest(sample); err == nil && best.Confidence > minConfidence {
		if enc, _ := charset.Lookup(best.Charset); enc != nil {
			return enc
		}
	}
	return charmap.Windows1252
}

// mostlyUTF8 allows for a stray byte, as from an old footer. In other encodings most sequences are not UTF-8.
func mostlyUTF8(body []byte) bool {
	good, bad := 0, 0
	for _, r := range string(body) {
		if r == utf8.RuneError {
			bad++
		} else if r >= utf8.RuneSelf {
			good++
		}
	}
	return good > 2*bad
}

// tags yields a page's start tags, and whether each stands in a noscript element, which a parser takes for text.
func tags(page string) iter.Seq2[*html.Node, bool] {
	return func(yield func(*html.Node, bool) bool) {
		z, noscript := html.NewTokenizer(strings.NewReader(page)), false
		for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
			if kind != html.StartTagToken && kind != html.SelfClosingTagToken && kind != html.EndTagToken {
				continue
			}
			token := z.Token()
			if token.Data == "noscript" {
				noscript = kind != html.EndTagToken
				z.NextIsNotRawText()
			} else if kind != html.EndTagToken && !yield(&html.Node{Data: token.Data, Attr: token.Attr}, noscript) {
				return
			}
		}
	}
}
