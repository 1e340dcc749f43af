package media

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bridge/host/content/voice"
	"bridge/tests/check"
	"bridge/tests/must"
	"bridge/tests/tools"
)

const captions = "WEBVTT\nKind: captions\n\nNOTE not said\n\n1\n00:00.000 --> 00:01.000\n \n<c>Salt</c> &amp;<00:00.500> pepper\n\n" +
	"2\r\n00:00:01,000 --> 00:00:02,000\r\nSalt &amp; pepper\r\n{\\an8}42\r\n"

func player(inside string) http.HandlerFunc {
	return serve("text/html", `<title>Soup</title><video>`+inside+`</video>`)
}

func playlist(lines string) http.HandlerFunc {
	return serve("application/vnd.apple.mpegurl", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n"+lines+"\n#EXT-X-ENDLIST\n")
}

// Every test runs with exceptions to the proxy, which must not reach yt-dlp.
func init() {
	_ = os.Setenv("no_proxy", "*")
	_ = os.Setenv("NO_PROXY", "127.0.0.1")
}

// videoSite is site with the real yt-dlp, and a transcriber that gives back the file's bytes.
func videoSite(t *testing.T, handlers routes) (string, Options) {
	t.Parallel()
	link, o := site(t, handlers)
	o.YtDlp = tools.Need(t, "yt-dlp")
	o.Transcribe = func(_ context.Context, path string) (string, error) {
		data, err := os.ReadFile(path)
		return string(data), err
	}
	return link, o
}

func TestSubtitlesComeFirst(t *testing.T) {
	link, o := videoSite(t, routes{
		"/":      player(`<source src="/v.mp4"><track kind="subtitles" srclang="en" src="/s.vtt">`),
		"/s.vtt": serve("text/vtt", captions),
	})
	r := fetch(t, link, o)
	check.Equal(t, [3]string{r.Kind, r.Text, r.TextFrom}, [3]string{Video, "Salt & pepper\n42", "subtitles"})
	check.Equal(t, strings.HasPrefix(r.Title, "Soup"), true)
}

func TestAudioIsTranscribed(t *testing.T) {
	clip, ffmpeg := filepath.Join(t.TempDir(), "v.mp4"), tools.Need(t, "ffmpeg")
	must.Get(exec.Command(ffmpeg, "-f", "lavfi", "-i", "color=s=32x32", "-f", "lavfi", "-i",
		"flite=text='what is the weather today':voice=slt", "-shortest", clip).Output())
	link, o := videoSite(t, routes{"/v.mp4": serve("video/mp4", string(must.Get(os.ReadFile(clip))))})
	o.Transcribe = voice.Engine{FFmpeg: ffmpeg, Command: []string{tools.Need(t, "pocketsphinx_continuous"), "-infile", "{input}"}}.Transcribe
	r := fetch(t, link+"/v.mp4", o)
	if !strings.Contains(r.Text, "weather") || r.TextFrom != "audio" {
		t.Errorf("%+v", r)
	}
}

func TestStreamIsJoined(t *testing.T) {
	link, o := videoSite(t, routes{"/v.m3u8": playlist("#EXTINF:1,\n/a.ts\n#EXTINF:1,\n/a.ts"), "/a.ts": serve("video/mp2t", "part")})
	check.Equal(t, fetch(t, link+"/v.m3u8", o).Text, "partpart")
}

func TestArticleOutlivesItsVideo(t *testing.T) {
	link, o := videoSite(t, routes{
		"/":      serve("text/html", `<meta property="og:type" content="video"><video src="/v.mp4"></video>`+prose),
		"/v.mp4": status(403),
	})
	r := fetch(t, link, o)
	check.Equal(t, [3]string{r.Kind, r.Blocked, r.NoTranscript}, [3]string{Page, "", Refused})
	check.Equal(t, strings.Contains(r.Text, "bread"), true)
}

func TestYtDlpIsGuarded(t *testing.T) {
	inner := forbidden(t).Listener.Addr().String()
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"redirect":    {http.RedirectHandler("http://"+inner, http.StatusFound).ServeHTTP, NotPublic},
		"tls source":  {player(`<source src="https://` + inner + `/v.mp4">`), NotPublic},
		"fragment":    {playlist("#EXTINF:1,\nhttp://" + inner + "/a.ts"), NotPublic},
		"other means": {player(`<source src="rtmp://` + inner + `/v.mp4">`), Unsupported},
		// yt-dlp would hand this encryption to ffmpeg, which dials httpproxy: links directly.
		"ffmpeg": {playlist("#EXT-X-KEY:METHOD=SAMPLE-AES,URI=\"httpproxy://" + inner + "/k:1.ts\"\n#EXTINF:1,\nhttp://" + inner + "/a.ts"), Unsupported},
		"ftp":    {http.RedirectHandler("ftp://"+inner+"/v.mp4", http.StatusFound).ServeHTTP, Failed},
	} {
		t.Run(name, func(t *testing.T) {
			link, o := videoSite(t, routes{"/": c.handler})
			o.Kind = Video
			if r := fetch(t, link, o); r.Text != "" || r.Blocked+r.NoTranscript != c.want {
				t.Errorf("want %s: %+v", c.want, r)
			}
		})
	}
}

func TestVideoFailures(t *testing.T) {
	for want, handlers := range map[string]routes{
		Refused:     {"/": status(403)},
		Unsupported: {"/": serve("text/html", "<p>No video here</p>")},
		TooBig:      {"/": serve("video/mp4", strings.Repeat("x", 2000))},
	} {
		t.Run(want, func(t *testing.T) {
			link, o := videoSite(t, handlers)
			o.Kind, o.MaxBytes = Video, 1000
			r := fetch(t, link+"/v", o)
			check.Equal(t, r.Blocked+r.NoTranscript, want)
		})
	}
}

func TestTranscriptIsNotAttempted(t *testing.T) {
	deaf := func(context.Context, string) (string, error) { return "", errors.New("called") }
	for want, c := range map[string]struct {
		videoInfo
		Options
	}{
		NoTranscriber: {},
		Live:          {videoInfo{Live: true}, Options{Transcribe: deaf}},
		TooLong:       {videoInfo{Duration: 2}, Options{Transcribe: deaf, MaxDuration: 1}},
	} {
		_, _, err := ytdlp{fetcher: fetcher{Options: c.Options}}.transcript(t.Context(), c.videoInfo)
		reason, _ := explain(err)
		check.Equal(t, reason, want)
	}
}

func TestClassify(t *testing.T) {
	for stderr, want := range map[string]string{
		"ERROR: [youtube] x: Private video. Sign in. Use --cookies for the authentication": Private,
		"ERROR: The uploader has not made this video available in your country":            GeoBlock,
		"ERROR: Sign in to confirm your age":                                               LoginWall,
		"ERROR: Unable to download webpage: HTTP Error 429: Too Many Requests":             RateLimit,
		"ERROR: This video is DRM protected":                                               DRM,
		"WARNING: try --cookies\nERROR: something new":                                     Failed,
		"": Failed,
	} {
		reason, _ := explain(classify(stderr))
		check.Equal(t, reason, want)
	}
}

func TestSubtitleLanguage(t *testing.T) {
	offer := func(languages ...string) tracks {
		all := tracks{"live_chat": {{Ext: "json"}}, "de": {{"vtt", "rtsp://example.com/s.vtt"}}}
		for _, language := range languages {
			all[language] = []track{{"vtt", "https://example.com/s.vtt"}}
		}
		return all
	}
	for want, info := range map[string]videoInfo{
		"de-AT":   {Subtitles: offer("en", "de-AT"), Language: "en"},
		"fr":      {Subtitles: offer("en", "fr"), Language: "fr-CA"},
		"ja-orig": {Automatic: offer("de", "en", "ja", "ja-orig")},
		"pl":      {Subtitles: offer("pl")},
		"":        {Subtitles: offer("all", "../x", ".*", "-en")},
	} {
		check.Equal(t, info.subtitleLanguage("de"), want)
	}
}

func TestVideoSites(t *testing.T) {
	for host, want := range map[string]bool{"m.YouTube.com": true, "x.com": true, "netflix.com": false, "youtube.com.example": false} {
		check.Equal(t, isVideoSite(&url.URL{Host: host}), want)
	}
}
