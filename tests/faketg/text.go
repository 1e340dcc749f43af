package faketg

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
)

const (
	maxText        = 4096
	maxCaption     = 1024
	maxRawText     = 32768
	maxEntities    = 100
	maxEntityBytes = 9500
)

// CheckText returns why Telegram would refuse a message, or would silently change its text or formatting.
func CheckText(text string, entities []models.MessageEntity) error {
	shown, kept, err := accept(text, entities, maxText)
	switch {
	case err != nil:
		return err
	case shown != text:
		return fmt.Errorf("the text would be rewritten as %q", shown)
	case len(kept) != len(entities):
		return errors.New("some formatting would be dropped")
	}
	return nil
}

// accept returns text and entities as they would be shown. Only a caption may be empty.
func accept(text string, entities []models.MessageEntity, limit int) (string, []models.MessageEntity, error) {
	switch {
	case text == "" && limit == maxText:
		return "", nil, badRequest("message text is empty")
	case !utf8.ValidString(text):
		return "", nil, badRequest("strings must be encoded in UTF-8")
	case len(text) > maxRawText:
		return "", nil, badRequest("text is too long")
	}
	units := utf16.Encode([]rune(text))
	entities = slices.Clone(entities)
	slices.SortStableFunc(entities, func(a, b models.MessageEntity) int {
		return cmp.Or(a.Offset-b.Offset, b.Length-a.Length, rank(a)-rank(b))
	})
	if err := checkEntities(units, entities); err != nil {
		return "", nil, err
	}
	text, entities = tidy(units, entities)
	switch length := utf8.RuneCountInString(text); {
	case limit == maxText && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r) }):
		return "", nil, badRequest("text must be non-empty")
	case length > limit && limit == maxText:
		return "", nil, badRequest("message is too long")
	case length > limit:
		return "", nil, badRequest("message caption is too long")
	}
	return text, entities[:min(len(entities), maxEntities)], nil
}

// Ranks order entities over the same range, outermost first.
const (
	rankQuote = iota
	rankOther
	rankCode
)

func rank(e models.MessageEntity) int {
	switch e.Type {
	case models.MessageEntityTypeBlockquote, models.MessageEntityTypeExpandableBlockquote:
		return rankQuote
	case models.MessageEntityTypeCode, models.MessageEntityTypePre:
		return rankCode
	}
	return rankOther
}

const entityKinds = ` mention hashtag cashtag bot_command url email phone_number bold italic underline strikethrough spoiler
	blockquote expandable_blockquote code pre text_link text_mention custom_emoji date_time `

func checkEntities(units []uint16, entities []models.MessageEntity) error {
	kinds := strings.Fields(entityKinds)
	midSymbol := func(i int) bool { return i < len(units) && 0xDC00 <= units[i] && units[i] <= 0xDFFF }
	var outer []models.MessageEntity
	size := 0
	for _, e := range entities {
		end, where := e.Offset+e.Length, fmt.Sprint("entity beginning at UTF-16 offset ", e.Offset)
		switch {
		case !slices.Contains(kinds, string(e.Type)):
			return badRequest("can't parse entities: Unsupported type specified")
		case e.Offset < 0, e.Length < 0:
			return badRequest("receive an entity with incorrect offset or length")
		case end > len(units):
			return badRequest(fmt.Sprint(where, " ends after the end of the text at UTF-16 offset ", end))
		case midSymbol(e.Offset), midSymbol(end):
			return badRequest(where + " begins or ends in a middle of a UTF-16 symbol")
		case e.Type == models.MessageEntityTypeTextLink && !webAddress(e.URL):
			return badRequest("entity URL '" + e.URL + "' is invalid: Wrong HTTP URL")
		}
		outer = slices.DeleteFunc(outer, func(o models.MessageEntity) bool { return o.Offset+o.Length <= e.Offset })
		for _, o := range outer {
			if end > o.Offset+o.Length || !mayContain(o, e) {
				return badRequest(fmt.Sprintf("can't parse entities: %s %s overlaps %s", e.Type, where, o.Type))
			}
		}
		outer = append(outer, e)
		if size += 12 + len(e.URL) + len(e.Language); size > maxEntityBytes {
			return badRequest("ENTITIES_TOO_LONG")
		}
	}
	return nil
}

func mayContain(outer, inner models.MessageEntity) bool {
	switch rank(outer) {
	case rankQuote:
		return rank(inner) != rankQuote
	case rankOther:
		return rank(inner) == rankOther && (outer.URL == "" || inner.URL == "")
	}
	return false
}

// webAddress takes what Telegram takes, which includes "main.go".
func webAddress(address string) bool {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "tg" || (u.Scheme == "http" || u.Scheme == "https") && strings.Contains(u.Hostname(), "."))
}

// tidy rewrites text as the server does, and moves the entities with it. Leading space survives inside an entity.
func tidy(units []uint16, entities []models.MessageEntity) (string, []models.MessageEntity) {
	formatted := len(units)
	if len(entities) > 0 {
		formatted = entities[0].Offset
	}
	var out []uint16
	moved := make([]int, len(units)+1)
	for i, u := range units {
		if u < ' ' && u != '\n' && u != '\r' {
			u = ' '
		}
		leading := len(out) == 0 && i < formatted && (u == ' ' || u == '\n')
		if !leading && u != '\r' && (u < 0x2028 || u > 0x202E) {
			out = append(out, u)
		}
		moved[i+1] = len(out)
	}
	text := strings.TrimRight(string(utf16.Decode(out)), " \n")
	size := countUnits(text)
	var kept []models.MessageEntity
	for _, e := range entities {
		start, end := moved[e.Offset], min(moved[e.Offset+e.Length], size)
		if e.Offset, e.Length = start, end-start; e.Length > 0 {
			kept = append(kept, e)
		}
	}
	return text, kept
}

func countUnits(s string) int { return len(utf16.Encode([]rune(s))) }

func sliceUnits(s string, offset, length int) string {
	return string(utf16.Decode(utf16.Encode([]rune(s))[offset : offset+length]))
}
