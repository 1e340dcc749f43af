package telegram

import (
	"strings"
	"time"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"bridge/host/chat"
)

// body collects the text of a message, and the formatting, links and files that go with it.
type body struct {
	strings.Builder
	spans []chat.Span
	urls  []chat.URL
	files []chat.Attachment
}

// span formats whatever write adds.
func (b *body) span(kind, value string, write func()) {
	from := b.Len()
	write()
	b.format(chat.Span{Kind: kind, From: from, To: b.Len(), Value: value})
}

func (b *body) format(s chat.Span) {
	switch s.Kind {
	case "text_link":
		b.urls = append(b.urls, chat.URL{URL: s.Value, Hidden: true})
	case "url":
		b.urls = append(b.urls, chat.URL{URL: b.String()[s.From:s.To]})
	case "expandable_blockquote":
		s.Kind = "blockquote"
	}
	b.spans = append(b.spans, s)
}

// paragraph sets what write adds, if anything, apart from the text so far.
func (b *body) paragraph(write func()) {
	for b.Len() > 0 && !strings.HasSuffix(b.String(), "\n\n") {
		b.WriteByte('\n')
	}
	write()
}

// text adds the text in a field, with the entities in another.
func (b *body) text(f fields, key, entitiesKey string) {
	text := f[key].String()
	var offsets []int // in bytes, for each UTF-16 unit, which is what entities count
	for i, r := range text {
		for range utf16.RuneLen(r) {
			offsets = append(offsets, b.Len()+i)
		}
	}
	b.WriteString(text)
	offsets = append(offsets, b.Len())
	for _, entity := range f[entitiesKey].Array() {
		e := fields(entity.Map())
		from := e["offset"].Int()
		if to := min(from+e["length"].Int(), int64(len(offsets)-1)); 0 <= from && from < to {
			value := e["url"].String() + e["language"].String() + utc(e["unix_time"])
			b.format(chat.Span{Kind: e["type"].String(), From: offsets[from], To: offsets[to], Value: value})
		}
	}
}

// attach adds the file that f holds, if any.
func (b *body) attach(f fields) {
	kinds := [][2]string{
		{"photo", "photo"}, {"voice", "voice"}, {"video", "video"}, {"video_note", "video"},
		{"animation", "video"}, {"audio", "audio"}, {"document", "document"}, {"live_photo", "video"},
		{"voice_note", "audio"}, // inside a rich message, so not what its sender says to the bot
	}
	for _, kind := range kinds {
		// A photo is a list of sizes, the largest last. Array wraps anything else as a list of one.
		if sizes := f[kind[0]].Array(); len(sizes) > 0 {
			file := sizes[len(sizes)-1].Map()
			b.files = append(b.files, chat.Attachment{
				Kind: kind[1], FileID: file["file_id"].String(), Name: file["file_name"].String(),
				MIME: file["mime_type"].String(), Size: file["file_size"].Int(), Duration: file["duration"].Int(),
			})
			return
		}
	}
}

// utc writes a Unix time, or nothing for a missing one.
func utc(seconds gjson.Result) string {
	if seconds.Int() == 0 {
		return ""
	}
	return time.Unix(seconds.Int(), 0).UTC().Format(time.RFC3339)
}
