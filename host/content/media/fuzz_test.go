package media

import "testing"

// FuzzSubtitles checks that no file panics, or grows beyond what its character references stand for.
func FuzzSubtitles(f *testing.F) {
	f.Add("WEBVTT\n\n00:00.000 --> 00:01.000\n<c>one</c> &amp; two\n\n2\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}two\r\n")
	f.Fuzz(func(t *testing.T, cues string) {
		if text := spokenText(cues); len(text) > 3*len(cues) {
			t.Errorf("%q gives %q", cues, text)
		}
	})
}
