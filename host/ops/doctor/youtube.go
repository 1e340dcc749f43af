package doctor

import (
	"context"
	"regexp"
	"strings"
	"time"

	"bridge/host/sys/proc"
)

// youtube checks what yt-dlp needs for that site. Without a link it lists what it has found, and uses no network.
func (e *exam) youtube(ctx context.Context, program string) Finding {
	if _, err := proc.LookPath(program, e.env); err != nil {
		return skipped("youtube", "needs yt-dlp, with yt-dlp-ejs and Deno")
	}
	args := []string{program, "--ignore-config", "--no-update", "--no-cache-dir", "--verbose"}
	out, err := proc.Run(ctx, proc.Spec{Args: args, Env: e.env, Timeout: 30 * time.Second})
	if err != nil {
		return warning("youtube", err.Error(), "reinstall yt-dlp")
	}
	return youtubeNeeds(out.Stderr)
}

func youtubeNeeds(said string) Finding {
	const update = "install the latest official yt-dlp, or `pipx install 'yt-dlp[default]'`; YouTube soon breaks an old one"
	runtimes := regexp.MustCompile(`JS runtimes: (.*)`).FindStringSubmatch(said)
	switch {
	case runtimes == nil:
		return warning("youtube", "yt-dlp is older than 2025.11.12", update)
	case !strings.Contains(said, "yt_dlp_ejs"):
		return warning("youtube", "yt-dlp lacks its package yt-dlp-ejs", update)
	case !strings.Contains(runtimes[1], "deno") || strings.Contains(runtimes[1], "unsupported"):
		return warning("youtube", "yt-dlp finds no JavaScript runtime that it can use", "for YouTube, install Deno 2 or later where the bridge's PATH has it")
	}
	return good("youtube", "yt-dlp has yt-dlp-ejs and %s", strings.TrimSpace(runtimes[1]))
}
