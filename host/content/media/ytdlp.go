package media

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
)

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
