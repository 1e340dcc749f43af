package media

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// tracks lists a video's subtitle files by language.
type tracks map[string][]track

type track struct {
	Ext string `json:"ext"`
	URL string `json:"url"` // empty if the text came with the description
}

func (t track) readable() bool { return t.Ext == "vtt" || t.Ext == "srt" }

// unproxied reports a scheme such as rtsp:, for which yt-dlp would start another program.
func (t track) unproxied() bool {
	return t.URL != "" && !strings.HasPrefix(t.URL, "http://") && !strings.HasPrefix(t.URL, "https://")
}

var (
	// yt-dlp reads a language as a pattern and puts it in a file name, and "all" is its keyword.
	plainLanguage = regexp.MustCompile(`^[A-Za-z][\w-]{1,39}$`)
	cueMarkup     = regexp.MustCompile(`<[^>]*>|\{\\[^}]*\}`)
)

func (t tracks) usable() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(language string) bool {
		return language == "all" || !plainLanguage.MatchString(language) ||
			!slices.ContainsFunc(t[language], track.readable) || slices.ContainsFunc(t[language], track.unproxied)
	})
}

// subtitleLanguage picks a track, or none. People's subtitles beat a machine's, and what was said
// beats a machine's translation of it.
func (v videoInfo) subtitleLanguage(preferred string) string {
	written, automatic := v.Subtitles.usable(), v.Automatic.usable()
	own, _, _ := strings.Cut(v.Language, "-")
	for _, choice := range []struct {
		among []string
		part  string
	}{
		{written, preferred}, {written, own}, {written, "en"},
		{automatic, "orig"}, {automatic, own}, {automatic, preferred}, {automatic, "en"},
	} {
		for _, language := range choice.among {
			if slices.Contains(strings.Split(language, "-"), choice.part) {
				return language
			}
		}
	}
	return append(append(written, automatic...), "")[0]
}

// spokenText reduces WebVTT or SRT to its words. Automatic captions scroll, so they repeat lines.
func spokenText(cues string) string {
	var lines []string
	inCue := false
	for line := range strings.Lines(cues) {
		line = strings.TrimRight(line, "\r\n")
		if timing := strings.Contains(line, "-->"); timing || line == "" {
			inCue = timing
			continue
		}
		line = strings.TrimSpace(html.UnescapeString(cueMarkup.ReplaceAllString(line, "")))
		if inCue && line != "" && (len(lines) == 0 || lines[len(lines)-1] != line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
