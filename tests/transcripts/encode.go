package transcripts

import (
	"fmt"
	"strconv"
)

// object is a JSON object as alternating keys and values, which keeps their order.
type object []any

// raw is JSON that is written as it stands.
type raw string

// escaped is the inside of a JSON string. A plain string must need no escapes.
type escaped string

func (g *generator) writeLine(line object) {
	g.buf = append(g.space(g.encode(g.space(g.buf), line)), '\n')
}

// encode appends a value in the style that the Spec asks for.
func (g *generator) encode(b []byte, value any) []byte {
	switch v := value.(type) {
	case object:
		return g.encodeObject(b, v)
	case []any:
		b = append(b, '[')
		for i, item := range v {
			if i > 0 {
				b = append(b, ',')
			}
			b = g.space(g.encode(g.space(b), item))
		}
		return append(b, ']')
	case string:
		if g.Respell && v != "" && g.rand.IntN(6) == 0 {
			i := g.rand.IntN(len(v))
			v = v[:i] + fmt.Sprintf(g.pick(`\u%04x`, `\u%04X`), v[i]) + v[i+1:]
		}
		return append(append(append(b, '"'), v...), '"')
	case escaped:
		return append(append(append(b, '"'), v...), '"')
	case int64:
		return strconv.AppendInt(b, v, 10)
	case nil:
		return append(b, "null"...)
	default:
		return fmt.Append(b, v)
	}
}

func (g *generator) encodeObject(b []byte, o object) []byte {
	if g.Shuffle {
		g.rand.Shuffle(len(o)/2, func(i, j int) {
			o[2*i], o[2*i+1], o[2*j], o[2*j+1] = o[2*j], o[2*j+1], o[2*i], o[2*i+1]
		})
	}
	b = append(b, '{')
	for i := 0; i < len(o); i += 2 {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(g.space(g.encode(g.space(b), o[i])), ':')
		b = g.space(g.encode(g.space(b), o[i+1]))
	}
	return append(b, '}')
}

func (g *generator) space(b []byte) []byte {
	if !g.Respell {
		return b
	}
	return append(b, g.pick("", "", "", " ", "  ", "\t", "\r")...)
}
