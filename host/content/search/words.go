package search

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"bridge/host/sys/fault"
)

const (
	maxWords = 50
	// A word of this many bytes also finds the longer words that it starts.
	minPrefix = 3
	// A hit shows this many lines, each cut to this many characters.
	maxLines, lineLength = 2, 120
)

// unaccented spells the letters that Unicode does not count as a plain letter with an accent.
var unaccented = map[rune]string{'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'þ': "th", 'ħ': "h"}

// alone holds the characters that are each a word: emoji, and the scripts that are written without spaces.
var alone = []*unicode.RangeTable{unicode.So, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer}

// words yields each word of a text in normal form C, without case or accents, and where it starts. SQLite's own
// tokenizer knows the accents only of Latin letters.
func words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var word []byte
		start, open := 0, true
		end := func() {
			open = open && (len(word) == 0 || yield(start, string(word)))
			word = word[:0]
		}
		add := func(at int, r rune) {
			single := r >= utf8.RuneSelf && unicode.In(r, alone...)
			if !single && !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) {
				end()
				return
			} else if single {
				end()
				defer end()
			}
			if len(word) == 0 {
				start = at
			}
			if r = unicode.ToLower(unicode.ToUpper(r)); r >= utf8.RuneSelf && unaccented[r] != "" {
				word = append(word, unaccented[r]...)
			} else {
				word = utf8.AppendRune(word, r)
			}
		}
		for at, r := range text {
			if !open {
				return
			} else if r < utf8.RuneSelf {
				add(at, r)
				continue
			}
			parts := string(norm.NFKD.PropertiesString(text[at:]).Decomposition())
			if parts == "" {
				parts = string(r)
			}
			for _, part := range parts {
				if part == utf8.RuneError {
					end()
				} else if !unicode.Is(unicode.Mn, part) && part != '\u00ad' { // a soft hyphen stands inside a word
					add(at, part)
				}
			}
		}
		end()
	}
}

// folded returns a text as the index holds it: its words, with spaces between them.
func folded(text string) string {
	var out strings.Builder
	for _, word := range words(norm.NFC.String(text)) {
		out.WriteString(word)
		out.WriteByte(' ')
	}
	return strings.TrimSuffix(out.String(), " ")
}

// query is what someone looks for. Every phrase must occur.
type query struct {
	phrases []string
	words   []string
}

// parse makes a phrase of each quotation, and of each other run of characters between spaces.
func parse(text string) (q query, err error) {
	for i, part := range strings.Split(strings.NewReplacer("“", `"`, "”", `"`, "„", `"`).Replace(text), `"`) {
		pieces := []string{part}
		if i%2 == 0 {
			pieces = strings.Fields(part)
		}
		for _, piece := range pieces {
			if phrase := folded(piece); phrase != "" {
				q.phrases, q.words = append(q.phrases, phrase), append(q.words, strings.Fields(phrase)...)
			}
		}
	}
	if len(q.words) == 0 || len(q.words) > maxWords {
		return q, fault.New(BadWords, "give from 1 to %d words to look for", maxWords)
	}
	return q, nil
}

// lines returns the lines of a text that hold most of the words, in their order.
func (q query) lines(text string) []string {
	type match struct {
		number, score, at int
		line              string
	}
	var best []match
	number := 0
	for line := range strings.FieldsFuncSeq(norm.NFC.String(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		number++
		if score, at := q.score(line); score > 0 {
			best = append(best, match{number, score, at, line})
			slices.SortStableFunc(best, func(a, b match) int { return b.score - a.score })
			if best = best[:min(len(best), maxLines)]; len(best) == maxLines && best[maxLines-1].score == 2*len(q.words) {
				break
			}
		}
	}
	slices.SortFunc(best, func(a, b match) int { return a.number - b.number })
	lines := []string{}
	for _, m := range best {
		lines = append(lines, around(m.line, m.at))
	}
	return lines
}

// score gives a line two points for each of the words that it holds, and one for each that only starts one of its own.
// at is where the longest of them is, which is likely the rarest.
func (q query) score(line string) (score, at int) {
	var points [maxWords]int
	longest := 0
	for start, word := range words(line) {
		for i, wanted := range q.words {
			worth := 0
			if word == wanted {
				worth = 2
			} else if len(wanted) >= minPrefix && strings.HasPrefix(word, wanted) {
				worth = 1
			}
			if worth > 0 && len(wanted) > longest {
				at, longest = start, len(wanted)
			}
			score, points[i] = score+max(0, worth-points[i]), max(worth, points[i])
		}
	}
	return score, at
}

// around cuts a line down to what surrounds an offset.
func around(line string, at int) string {
	before, after := []rune(line[max(0, at-4*lineLength):at]), []rune(line[at:min(len(line), at+8*lineLength)])
	if keep := max(lineLength/4, lineLength-len(after)); len(before) > keep {
		before = append([]rune("…"), before[len(before)-keep+1:]...)
	}
	if keep := lineLength - len(before); len(after) > keep {
		after = append(after[:keep-1], '…')
	}
	return strings.Join(strings.Fields(string(before)+string(after)), " ")
}
