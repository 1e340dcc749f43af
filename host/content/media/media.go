// Package media reads what a link points to: a page's text, a file, or a video's metadata and
// transcript. It connects to public addresses only, and names the reason when it cannot read.
package media

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"bridge/host/sys/fault"
)

// The reasons for which a link, or only its transcript, cannot be had.
const (
	BadURL        = "bad_url"
	NotPublic     = "not_public"
	Unreachable   = "unreachable"
	NotFound      = "not_found"
	LoginWall     = "login_wall"
	Private       = "private"
	GeoBlock      = "geo_block"
	Refused       = "refused"
	RateLimit     = "rate_limit"
	Unsupported   = "unsupported"
	DRM           = "drm"
	Live          = "live"
	NoText        = "no_text"
	TooBig        = "too_big"
	TooLong       = "too_long"
	Timeout       = "timeout"
	MissingTool   = "missing_tool"
	NoTranscriber = "no_transcriber"
	Failed        = fault.Failed
)

// The kinds of Result.
const (
	Page  = "page"
	Text  = "text"
	File  = "file"
	Video = "video"
)

const (
	maxURL   = 8 << 10
	maxField = 500  // characters of a title, a name or a detail
	maxBlurb = 5000 // characters of a description

	// videoSites show a plain client little or nothing, so yt-dlp is asked first.
	videoSites = "youtube.com youtu.be vimeo.com tiktok.com instagram.com facebook.com fb.watch " +
		"x.com twitter.com twitch.tv dailymotion.com bilibili.com soundcloud.com loom.com v.redd.it"
)

// Options are Fetch's settings. The zero value is safe.
type Options struct {
	Kind     string   // Page or Video to insist on one; empty to let the link decide
	Dir      string   // where a PDF or image is saved; without it they are Unsupported
	Allow    []string // non-public places to allow: a CIDR range, an address or a host, the last two with or without a port
	Language string   // subtitles to prefer, such as "de"; otherwise the video's own language, then English

	YtDlp string // "yt-dlp" if empty
	// Transcribe turns an audio or video file into text, for a video without subtitles. The file
	// is a stranger's, and is deleted afterwards.
	Transcribe func(ctx context.Context, path string) (string, error) `json:"-"`

	Timeout     time.Duration // for everything; 5 minutes if zero. A page also has to come in 30 seconds.
	MaxBytes    int64         // of a file or a video; 200 MB if zero. A page also has to be under 10 MB.
	MaxDuration time.Duration // of a video to transcribe; 1 hour if zero
	MaxText     int           // characters returned; 100,000 if zero
}

// Result is what a link gave. Every text in it was written by strangers.
type Result struct {
	URL          string  `json:"url" doc:"The link, after redirects."`
	Kind         string  `json:"kind,omitempty" doc:"page, text, file or video."`
	Blocked      string  `json:"blocked,omitempty" doc:"Why the link could not be read, such as login_wall."`
	NoTranscript string  `json:"no_transcript,omitempty" doc:"Why a video that was found has no transcript."`
	Detail       string  `json:"detail,omitempty" doc:"The cause behind either reason."`
	Title        string  `json:"title,omitempty" doc:"The title."`
	Author       string  `json:"author,omitempty" doc:"The author or uploader."`
	Published    string  `json:"published,omitempty" doc:"The date of publication, as YYYY-MM-DD."`
	Description  string  `json:"description,omitempty" doc:"The page's excerpt or the video's description."`
	Duration     float64 `json:"duration,omitempty" doc:"A video's length in seconds."`
	Text         string  `json:"text,omitempty" doc:"The readable text or the transcript."`
	TextFrom     string  `json:"text_from,omitempty" doc:"For a transcript: subtitles or audio."`
	Truncated    bool    `json:"truncated,omitempty" doc:"Whether the text was cut at the limit."`
	Path         string  `json:"path,omitempty" at:"file" doc:"Where a PDF or image was saved."`
}

// explain names the reason for any failure, which is its code, and gives the cause without what net/http wraps it in.
func explain(err error) (reason, detail string) {
	reason = fault.Code(err)
	if reason == Failed && errors.Is(err, context.DeadlineExceeded) {
		return Timeout, "the time limit passed"
	}
	for reason != Failed && fault.Code(errors.Unwrap(err)) == reason {
		err = errors.Unwrap(err)
	}
	return reason, err.Error()
}

type fetcher struct {
	Options
	guard *guard
}

// Fetch reads a link. Whatever is wrong with the link is reported in Result.Blocked, with any
// metadata found on the way; the error is for bad options and for the end of ctx.
func Fetch(ctx context.Context, link string, o Options) (Result, error) {
	if o.Kind != "" && o.Kind != Page && o.Kind != Video {
		return Result{}, fmt.Errorf("the kind %q is unknown: use %s or %s", o.Kind, Page, Video)
	}
	g, err := newGuard(o.Allow)
	if err != nil {
		return Result{}, err
	}
	o.MaxBytes, o.MaxDuration = cmp.Or(o.MaxBytes, 200<<20), cmp.Or(o.MaxDuration, time.Hour)
	limited, cancel := context.WithTimeout(ctx, cmp.Or(o.Timeout, 5*time.Minute))
	defer cancel()
	r, err := fetcher{o, g}.fetch(limited, link)
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	if err != nil {
		r.Blocked, r.Detail = explain(err)
	}
	r.URL = cmp.Or(r.URL, link)
	r.Truncated = clip(&r.Text, cmp.Or(o.MaxText, 100_000))
	clip(&r.URL, maxURL)
	clip(&r.Description, maxBlurb)
	for _, field := range []*string{&r.Title, &r.Author, &r.Detail} {
		clip(field, maxField)
	}
	return r, nil
}

func (f fetcher) fetch(ctx context.Context, link string) (Result, error) {
	u, err := url.Parse(link)
	if err != nil || len(link) > maxURL || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return Result{}, fault.New(BadURL, "a link starts with http:// or https:// and has at most %d bytes", maxURL)
	}
	if f.Kind == Video {
		return f.video(ctx, u.String())
	}
	if f.Kind == "" && isVideoSite(u) {
		return f.videoFirst(ctx, u)
	}
	p, pageErr := f.page(ctx, u)
	if p.Kind != Video {
		return p, pageErr
	}
	if p.Kind = Page; f.Kind == Page {
		return p, pageErr
	}
	v, err := f.video(ctx, p.URL)
	if err == nil && (v.Text != "" || len(p.Text) <= shortText) {
		return v, nil
	}
	return pageInstead(p, pageErr, v, err)
}

// videoFirst tries the page only when yt-dlp's failure was not the site's refusal.
func (f fetcher) videoFirst(ctx context.Context, u *url.URL) (Result, error) {
	v, err := f.video(ctx, u.String())
	if err == nil {
		return v, nil
	}
	if reason, _ := explain(err); reason != Unsupported && reason != MissingTool && reason != Failed {
		return v, err
	}
	p, pageErr := f.page(ctx, u)
	return pageInstead(p, pageErr, v, err)
}

// pageInstead settles for the page around a video that gave no transcript.
func pageInstead(p Result, pageErr error, v Result, videoErr error) (Result, error) {
	if p.Kind == Video {
		p.Kind = Page
	}
	if videoErr != nil {
		v.NoTranscript, v.Detail = explain(videoErr)
	}
	if pageErr == nil {
		p.NoTranscript, p.Detail = v.NoTranscript, v.Detail
		return p, nil
	}
	if p.Kind = ""; v.NoTranscript == Unsupported {
		return p, pageErr // with no video there, what stopped the page says more
	}
	return p, cmp.Or(videoErr, pageErr)
}

func isVideoSite(u *url.URL) bool {
	host := "." + strings.ToLower(u.Hostname())
	return slices.ContainsFunc(strings.Fields(videoSites), func(site string) bool { return strings.HasSuffix(host, "."+site) })
}

// clip cuts text to a number of characters, and reports whether it had to.
func clip(text *string, limit int) bool {
	whole := strings.ToValidUTF8(*text, "\ufffd")
	*text = fmt.Sprintf("%.*s", limit, whole)
	return *text != whole
}

// Address completes a link that was typed without its scheme. It refuses a bare word, which is far more often a slip
// than a host, and would be sent to the name server.
func Address(link string) (string, error) {
	start := link
	if end := strings.IndexAny(link, "/?#"); end >= 0 {
		start = link[:end]
	}
	switch {
	case strings.HasSuffix(start, ":"):
		return link, nil
	case strings.Contains(strings.Trim(start, "."), "."):
		return "https://" + link, nil
	}
	return "", fmt.Errorf("%.60q is not a link: give one that starts with http:// or https://", link)
}
