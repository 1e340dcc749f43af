package media

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/sjson"

	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
)

const infoFile = "info.json"

// videoInfo is the part of yt-dlp's description that is used.
type videoInfo struct {
	Title       string  `json:"title"`
	Uploader    string  `json:"uploader"`
	UploadDate  string  `json:"upload_date"`
	Description string  `json:"description"`
	Duration    float64 `json:"duration"`
	Language    string  `json:"language"`
	Live        bool    `json:"is_live"`
	Subtitles   tracks  `json:"subtitles"`
	Automatic   tracks  `json:"automatic_captions"`
}

func (f fetcher) video(ctx context.Context, link string) (Result, error) {
	program, err := proc.LookPath(cmp.Or(f.YtDlp, "yt-dlp"), nil)
	if err != nil {
		return Result{}, fault.New(MissingTool, "install yt-dlp to read videos: %v", err)
	}
	dir, err := os.MkdirTemp("", "bridge-media-")
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	y := ytdlp{f, program, dir}
	info, err := y.describe(ctx, link)
	if err != nil {
		return Result{}, err
	}
	r := Result{URL: link, Kind: Video, Title: info.Title, Author: info.Uploader, Description: info.Description, Duration: info.Duration}
	if date, err := time.Parse("20060102", info.UploadDate); err == nil {
		r.Published = date.Format(time.DateOnly)
	}
	if r.Text, r.TextFrom, err = y.transcript(ctx, info); err != nil {
		r.TextFrom = ""
		r.NoTranscript, r.Detail = explain(err)
	}
	return r, nil
}

// describe asks the site once, and leaves the answer in infoFile for the downloads that follow.
func (y ytdlp) describe(ctx context.Context, link string) (info videoInfo, err error) {
	out, err := y.run(ctx, "--dump-json", "--", link)
	if err != nil {
		return info, err
	}
	first, _, _ := strings.Cut(out, "\n")
	if first == "" {
		return info, fault.New(Unsupported, "yt-dlp found no video")
	}
	if err := json.Unmarshal([]byte(first), &info); err != nil {
		return info, fault.New(Failed, "yt-dlp's answer cannot be read: %v", err)
	}
	// With this field a failed download would ask the site again, and use an answer never checked.
	if first, err = sjson.Delete(first, "webpage_url"); err != nil {
		return info, err
	}
	return info, os.WriteFile(filepath.Join(y.dir, infoFile), []byte(first), 0o600)
}

func (y ytdlp) transcript(ctx context.Context, info videoInfo) (text, from string, err error) {
	if info.Live {
		return "", "", fault.New(Live, "the stream is still running")
	}
	err = fault.New(NoTranscriber, "the video has no subtitles, and transcription is not set up")
	if language := info.subtitleLanguage(y.Language); language != "" {
		if text, err = y.subtitles(ctx, language); err == nil {
			return text, "subtitles", nil
		}
	}
	switch {
	case y.Transcribe == nil:
		return "", "", err
	case info.Duration > y.MaxDuration.Seconds():
		return "", "", fault.New(TooLong, "videos over %v are not transcribed", y.MaxDuration)
	}
	path, err := y.download(ctx, "audio")
	if err == nil {
		text, err = y.Transcribe(ctx, path)
	}
	return text, "audio", err
}

func (y ytdlp) subtitles(ctx context.Context, language string) (string, error) {
	path, err := y.download(ctx, "subtitles", "--skip-download", "--write-subs", "--write-auto-subs",
		"--sub-langs", language, "--sub-format", "vtt/srt")
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	cues, err := y.text(file, 0, "", false)
	if err != nil {
		return "", err
	}
	if text := spokenText(cues); text != "" {
		return text, nil
	}
	return "", fault.New(NoText, "the subtitles are empty")
}

// download returns the file that yt-dlp leaves in a new folder.
func (y ytdlp) download(ctx context.Context, folder string, args ...string) (string, error) {
	if _, err := y.run(ctx, append(args, "--load-info-json", infoFile, "-P", folder, "-o", "media.%(ext)s")...); err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(filepath.Join(y.dir, folder)) // no folder means no file
	for _, entry := range entries {
		if !strings.Contains(entry.Name(), ".part") && filepath.Ext(entry.Name()) != ".ytdl" {
			return filepath.Join(y.dir, folder, entry.Name()), nil
		}
	}
	// This is how yt-dlp skips an oversized file: with no message and no failure.
	return "", fault.New(TooBig, "the download is over the limit of %d bytes", y.MaxBytes)
}

const (
	// overhead is what the pages, scripts and subtitles around a video may add to the size limit.
	overhead = 32 << 20
	// proxied keeps to the protocols that yt-dlp downloads by itself over HTTP.
	proxied = "[protocol~='^(https?|m3u8(_native)?|http_dash_segments)$']"
	// formats asks for the least that has sound.
	formats = "ba[abr<=?96]" + proxied + "/ba" + proxied + "/w" + proxied
)

// ytdlp runs yt-dlp in a scratch folder, behind the proxy.
type ytdlp struct {
	fetcher
	program, dir string
}

// run returns the program's output.
func (y ytdlp) run(ctx context.Context, args ...string) (string, error) {
	p, ctx, err := startProxy(ctx, y.guard, y.MaxBytes+overhead)
	if err != nil {
		return "", err
	}
	defer p.stop(nil)
	res, err := proc.Run(ctx, proc.Spec{Dir: y.dir, Env: proxyEnv(p.url), MaxOutput: overhead, Args: append([]string{
		y.program, "--ignore-config", "--no-update", "--no-cache-dir", "--no-progress", "--no-warnings",
		"--no-playlist", "-I", "1", "--proxy", p.url, "--socket-timeout", "20",
		"--retries", "1", "--extractor-retries", "0", "--fragment-retries", "1", "--abort-on-unavailable-fragments",
		// ffmpeg treats a proxy as advice, and a playlist can name protocols that ignore it. So
		// yt-dlp is told to look for ffmpeg where there is none, and does all downloading itself.
		"--ffmpeg-location", filepath.Join(y.dir, "none"), "--downloader", "native", "--fixup", "never",
		"--max-filesize", strconv.FormatInt(y.MaxBytes, 10), "-f", formats,
	}, args...)})
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil || res.Code == 0:
		return res.Stdout, err
	}
	err = classify(res.Stderr)
	if reason, _ := explain(err); reason == Failed && p.refusal.Load() != nil {
		err = *p.refusal.Load()
	}
	return "", err
}

// proxyEnv points whatever yt-dlp starts at the proxy too, and drops any list of exceptions.
func proxyEnv(proxyURL string) []string {
	env := proc.Without(os.Environ(), func(name string) bool { return strings.HasSuffix(strings.ToLower(name), "_proxy") })
	return append(env, "http_proxy="+proxyURL, "https_proxy="+proxyURL, "all_proxy="+proxyURL)
}

// classify reads yt-dlp's complaint. Order matters: a private video also carries the login hint.
func classify(stderr string) error {
	lines := strings.Split(strings.TrimSpace(stderr), "\n")
	message := lines[len(lines)-1]
	if _, after, ok := strings.Cut(stderr, "ERROR:"); ok {
		message = after
	}
	message = cmp.Or(strings.Join(strings.Fields(message), " "), "no message")
	lower := strings.ToLower(message)
	if strings.Contains(lower, "ffmpeg could not be found") { // installing it would not help: see run
		return fault.New(Unsupported, "the stream is of a kind that cannot be downloaded safely")
	}
	for _, rule := range [][]string{
		{Private, "private video", "video is private", "account is private", "protected tweet", "who follow this account"},
		{GeoBlock, "not available from your location", "available in your country", "ip address is blocked", "http error 451"},
		{LoginWall, "--cookies", "login required", "sign in to confirm", "registered users", "empty media response", "http error 401"},
		{Refused, "http error 403"},
		{RateLimit, "http error 429"},
		{DRM, "drm protected"},
		{NotFound, "http error 404", "http error 410", "video unavailable"},
		{Unsupported, "unsupported url:", "there is no video in this post", "no video formats found",
			"no video could be found", "requested format is not available"},
	} {
		if slices.ContainsFunc(rule[1:], func(phrase string) bool { return strings.Contains(lower, phrase) }) {
			return fault.New(rule[0], "yt-dlp: %s", message)
		}
	}
	return fault.New(Failed, "yt-dlp: %s", message)
}
