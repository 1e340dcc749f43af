package render

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
)

// Limits of one message.
const (
	maxUnits       = 4096
	maxEntities    = 100
	maxEntityBytes = 8000 // Telegram refuses about 9,500
	entityOverhead = 16
)

// split cuts the document into messages, and clips its formatting to each.
func (d *document) split() []Part {
	text := d.text.String()
	spans := slices.DeleteFunc(d.spans, func(s span) bool { return blank(text[s.start:s.end]) })
	var parts []Part
	for start := 0; ; {
		visible := len(text) - len(strings.TrimLeftFunc(text[start:], unicode.IsSpace))
		if visible == len(text) {
			return parts
		}
		spans = dropEnded(spans, visible)
		start = withIndent(text, spans, start, visible)
		end := partEnd(text, spans, start)
		if body := strings.TrimRightFunc(text[start:end], unicode.IsSpace); !blank(body) {
			parts = append(parts, Part{Text: body, Entities: clip(spans, body, start)})
		}
		start = end
	}
}

// dropEnded removes the spans that end by pos, touching only those that start before it.
func dropEnded(spans []span, pos int) []span {
	n := 0
	for n < len(spans) && spans[n].start < pos {
		n++
	}
	kept := slices.DeleteFunc(spans[:n], func(s span) bool { return s.end <= pos })
	copy(spans[n-len(kept):], kept)
	return spans[n-len(kept):]
}

// withIndent returns where a part starts: at its first visible character, or in a code block at that line's start.
func withIndent(text string, spans []span, start, visible int) int {
	for _, s := range spans {
		if s.start > visible {
			break
		}
		if s.kind == models.MessageEntityTypePre {
			return max(s.start, start+strings.LastIndexByte(text[start:visible], '\n')+1)
		}
	}
	return visible
}

// partEnd returns where the part from start ends: within every limit, and at the best break in its second half.
func partEnd(text string, spans []span, start int) int {
	end, units := len(text), 0
	for i, r := range text[start:] {
		if units += utf16.RuneLen(r); units > maxUnits {
			end = start + i
			break
		}
	}
	size := 0
	for i, s := range spans {
		if s.start >= end {
			break
		}
		if size += entityOverhead + len(s.url) + len(s.language); i == maxEntities || size > maxEntityBytes {
			end = s.start
			break
		}
	}
	if end == len(text) {
		return end
	}
	half := start + (end-start+1)/2
	return outsideCode(spans, half, breakBefore(text, half, end))
}

// breakBefore finds the last end of a block, line, word or character after from.
func breakBefore(text string, from, end int) int {
	for _, gap := range [...]string{"\n\n", "\n", " "} {
		if i := strings.LastIndex(text[from:min(end+len(gap), len(text))], gap); i >= 0 {
			return from + i
		}
	}
	for at := end; at > from; {
		before, size := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at:])
		const joiner = '\u200d'
		if before != joiner && after != joiner && !unicode.In(after, unicode.M, unicode.Sk) {
			return at
		}
		at -= size
	}
	return end
}

// outsideCode moves a cut to before the code or link that it falls in, if that starts after from.
func outsideCode(spans []span, from, cut int) int {
	for _, s := range spans {
		if s.start >= cut {
			break
		}
		whole := s.kind == models.MessageEntityTypePre || s.kind == models.MessageEntityTypeCode || s.url != ""
		if whole && s.start >= from && s.end > cut {
			return s.start
		}
	}
	return cut
}

// clip returns the entities of the part whose text is body and which starts at start.
func clip(spans []span, body string, start int) []models.MessageEntity {
	var entities []models.MessageEntity
	at, offset := 0, 0
	for _, s := range spans {
		from, to := max(s.start-start, 0), min(s.end-start, len(body))
		if from >= len(body) {
			break
		}
		offset += units(body[at:from])
		at = from
		if s.folded {
			s.kind = models.MessageEntityTypeExpandableBlockquote
		}
		entities = append(entities, models.MessageEntity{
			Type: s.kind, Offset: offset, Length: units(body[from:to]), URL: s.url, Language: s.language,
			UnixTime: s.time, DateTimeFormat: s.timeFormat,
		})
	}
	return entities
}

func units(s string) int { return len(utf16.Encode([]rune(s))) }
