package media

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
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
